"""b2p experiment"""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer
from typer import Argument, Option

import b2p
from b2p.cli.arguments import log_for_model
from b2p.cli.options import (
    AsJson,
    DateOrder,
    Encoding,
    EventFiles,
    Report,
    Separator,
    Sheet,
    expanded,
)
from b2p.cli.output import check_output, present

if TYPE_CHECKING:
    from b2p.data.reading import ReadOptions
    from b2p.experiments.design import Looks

app = typer.Typer(help="Plan and analyse online experiments.", no_args_is_help=True)


def _column(what: str) -> Any:
    return Option(metavar="COLUMN", help=what)


Files = Annotated[
    list[str],
    Argument(
        metavar="FILE...",
        help="CSV, Parquet, Excel and the like; a server's database; or the model that it serves.",
    ),
]
Name = Annotated[
    str | None, Option("--name", metavar="NAME", help="In a database. By default, the last served.")
]
Definition = Annotated[
    Path | None, Option("--experiment", metavar="FILE.toml", help="It gives what is not set here.")
]
Alpha = Annotated[float | None, Option(metavar="0.05", help="The chance of a false winner.")]
BurnIn = Annotated[str | None, Option(metavar="1d", help="How much to drop at the start.")]
LooksAt = Annotated[
    str | None, Option(metavar="daily|once", help="Whether results are looked at as they come.")
]


@dataclass(frozen=True)
class Layout:
    """How to read files whose layout is not recognised."""

    user_col: Annotated[str | None, _column("User ids.")] = None
    item_col: Annotated[str | None, _column("Item ids, in an event log.")] = None
    time_col: Annotated[str | None, _column("Times: of first exposure, or of events.")] = None
    sep: Separator = None
    encoding: Encoding = None
    date_order: DateOrder = None
    sheet: Sheet = None

    @property
    def options(self) -> "ReadOptions":
        return cast("ReadOptions", asdict(self))


@app.command()
@expanded
def plan(
    events: EventFiles,
    effect: Annotated[str, Option(metavar="5%", help="The relative lift to find.")],
    layout: Layout,
    metric: Annotated[
        str | None, Option(metavar="NAME", help="converted (default), returned, events or rating.")
    ] = None,
    experiment: Definition = None,
    baseline: Annotated[
        str | None, Option(metavar="RATE", help="A conversion rate that the log cannot show.")
    ] = None,
    variants: Annotated[
        int | None, Option(metavar="N", help="With the control. By default, 2.")
    ] = None,
    traffic: Annotated[str | None, Option(metavar="100%", help="The users who take part.")] = None,
    power: Annotated[str, Option(metavar="80%", help="The chance of finding it.")] = "80%",
    alpha: Alpha = None,
    looks: LooksAt = None,
    burn_in: BurnIn = None,
    report: Report = None,
    as_json: AsJson = False,
) -> None:
    """Say how many users and weeks it takes to find an effect, from a log's own traffic."""
    from b2p import experiments
    from b2p.experiments.design import parse_fraction

    check_output(report, *events, experiment)
    lift, chance = parse_fraction(effect, "--effect"), parse_fraction(power, "--power")
    result = experiments.plan(
        b2p.Dataset.read(events, **layout.options),
        lift,
        metric,
        experiment=experiment,
        baseline=None if baseline is None else parse_fraction(baseline, "--baseline"),
        variants=variants,
        traffic=None if traffic is None else parse_fraction(traffic, "--traffic"),
        power=chance,
        alpha=alpha,
        looks=cast("Looks | None", looks),
        burn_in=burn_in,
    )
    present(result, as_json, report)


@app.command()
@expanded
def analyze(
    files: Files,
    layout: Layout,
    variant_col: Annotated[str | None, _column("Each user's variant.")] = None,
    metric: Annotated[
        list[str] | None,
        _column("Or A/B for a ratio; add :lower if lower is better. The first one decides."),
    ] = None,
    control: Annotated[str | None, Option(metavar="NAME", help="The variant to beat.")] = None,
    experiment: Definition = None,
    name: Name = None,
    guardrail: Annotated[
        list[str] | None, _column("A metric not to harm; add :2% to keep it within that.")
    ] = None,
    covariate: Annotated[list[str] | None, _column("Earlier behaviour, to cut variance.")] = None,
    history_col: Annotated[str | None, _column("History lengths at assignment.")] = None,
    probability_col: Annotated[str | None, _column("A bandit's probabilities.")] = None,
    share: Annotated[
        list[str] | None, Option(metavar="NAME=0.9", help="The planned split. By default, even.")
    ] = None,
    events: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="An event log to attribute; FILE then has a row per list."),
    ] = None,
    window: Annotated[
        str | None, Option(metavar="24h", help="How long a list gets credit for events.")
    ] = None,
    start: Annotated[
        str | None, Option(metavar="TIME", help="By default, the first user's.")
    ] = None,
    burn_in: BurnIn = None,
    days: Annotated[
        float | None, Option(metavar="N", help="Covered by data with no times.")
    ] = None,
    looks: LooksAt = None,
    alpha: Alpha = None,
    planned_users: Annotated[int | None, Option(metavar="N", help="As `plan` gave.")] = None,
    cap: Annotated[
        float | None, Option(metavar="0.999", help="Cut values off at this quantile.")
    ] = None,
    drop_crossovers: Annotated[
        bool, Option("--drop-crossovers", help="Leave out users who are in two variants.")
    ] = False,
    report: Report = None,
    as_json: AsJson = False,
) -> None:
    """Say whether a variant won, from a server's database or a file with a row for each user."""
    from b2p import experiments
    from b2p.experiments.design import parse_shares

    files = [*map(log_for_model, files)]
    check_output(report, *files, *events or (), experiment)
    result = experiments.analyze(
        files,
        metric,
        experiment=experiment,
        name=name,
        events=events or None,
        variant_col=variant_col,
        history_col=history_col,
        probability_col=probability_col,
        control=control,
        shares=parse_shares(share, "--share") if share else None,
        guardrails=guardrail or None,
        covariates=covariate,
        start=start,
        burn_in=burn_in,
        window=window,
        days=days,
        looks=cast("Looks | None", looks),
        alpha=alpha,
        planned_users=planned_users,
        cap=cap,
        drop_crossovers=drop_crossovers,
        **layout.options,
    )
    present(result, as_json, report)


@app.command()
@expanded
def off_policy(
    files: Files,
    layout: Layout,
    policy: Annotated[
        list[str] | None,
        Option(metavar="WHICH", help="uniform, an action, a=0.2,b=0.8 or a file of probabilities."),
    ] = None,
    name: Name = None,
    action_col: Annotated[str | None, _column("What was chosen.")] = None,
    reward_col: Annotated[str | None, _column("What it earned.")] = None,
    probability_col: Annotated[str | None, _column("The chance that it had.")] = None,
    context: Annotated[list[str] | None, _column("Categories that a policy depends on.")] = None,
    report: Report = None,
    as_json: AsJson = False,
) -> None:
    """Estimate what other policies would have earned, from a log with a row for each choice."""
    from b2p import experiments

    files = [*map(log_for_model, files)]
    check_output(report, *files, *policy or ())
    result = experiments.off_policy(
        files,
        policy or (),
        name=name,
        action_col=action_col,
        reward_col=reward_col,
        probability_col=probability_col,
        context=context or (),
        **layout.options,
    )
    present(result, as_json, report)
