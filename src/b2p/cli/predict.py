"""b2p predict"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import b2p
from b2p.cli.options import ModelFile, Reading
from b2p.cli.output import Output, check_output


def predict(
    model: ModelFile,
    pairs: Annotated[str, Argument(metavar="PAIRS", help="A file of user_id and item_id.")],
    reading: Reading,
    output: Annotated[
        Path | None,
        Option("-o", "--output", metavar="FILE", help="Its extension names the format."),
    ] = None,
) -> None:
    """Predict the rating that each user would give each item."""
    check_output(output, model, pairs)
    Output(output).write(iter([b2p.load(model, mapped=True).predict(pairs, **reading.options)]))
