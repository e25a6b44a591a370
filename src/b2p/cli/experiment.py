"""b2p experiment"""

import typer

app = typer.Typer(help="Plan and analyse online experiments.", no_args_is_help=True)
