"""b2p survey"""

import typer

app = typer.Typer(help="Define and analyse user studies.", no_args_is_help=True)
