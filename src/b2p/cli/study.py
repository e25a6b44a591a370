"""b2p study"""

from typing import Annotated

from typer import Option

import b2p
from b2p.cli.options import AsJson, Log, Report, settings_of
from b2p.cli.output import check_output, present
from b2p.cli.tune import Searching


def study(
    log: Log,
    searching: Searching,
    sets: Annotated[
        list[str] | None,
        Option("--set", metavar="MODEL.KEY=VALUE", help="Fix one, such as ease.memory_gb=0.5."),
    ] = None,
    skip: Annotated[
        list[str] | None, Option(metavar="NAME", help="Leave out a baseline, such as mult-vae.")
    ] = None,
    kappa: Annotated[
        list[float] | None,
        Option(metavar="K", help="Repeat it for each weight of infusion to try."),
    ] = None,
    report: Report = None,
    as_json: AsJson = False,
) -> None:
    """Run the paper's experiments on a log, and say which of its claims hold."""
    check_output(report, *log.files)
    settings = settings_of(sets)
    result = b2p.study(
        log.read(), settings=settings, skip=skip or (), kappas=kappa or None, **vars(searching)
    )
    present(result, as_json, report)
