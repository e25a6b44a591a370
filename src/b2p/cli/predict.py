"""b2p predict"""

from typing import Annotated

from typer import Argument

import b2p
from b2p.cli.options import ModelFile, Reading, TableFile
from b2p.cli.output import Output, check_output


def predict(
    model: ModelFile,
    pairs: Annotated[str, Argument(metavar="PAIRS", help="A file of user_id and item_id.")],
    reading: Reading,
    output: TableFile = None,
) -> None:
    """Predict the rating that each user would give each item."""
    check_output(output, model, pairs)
    Output(output).write(iter([b2p.load(model, mapped=True).predict(pairs, **reading.options)]))
