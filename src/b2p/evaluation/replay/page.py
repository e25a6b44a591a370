"""The report of a replay: what fresher data gains, for whom, and at what cost."""

from b2p.evaluation.replay.result import Replay
from b2p.evaluation.replay.schedules import FROZEN
from b2p.evaluation.sections import LIMITS, by_history, card_of, judging, window_names
from b2p.evaluation.tables import figure_tables, window_table
from b2p.report import charts
from b2p.report.charts import Scale, Series
from b2p.report.parts import Bullets, Cell, Facts, Folded, Key, Page, Row, Section, Table, Text

_RULES = (
    "At each step every schedule lists items for the users who are about to come. It then gets "
    "the step's events, and the items that appeared in it, as a live update.",
    "The frozen model is the first fit and hears of nothing later. To it a user who came since is "
    "new, and it may list an item that a user has had since.",
    "Lists stay the same within a step. A service that updates at each event is fresher than this.",
    "The log does not react to the lists: users chose what they did under another recommender.",
)


def page_of(replay: Replay, title: str) -> Page:
    result, verdict = replay.evaluation, replay.verdict
    keys = charts.keys_for(replay.labels, FROZEN.label)
    cards = [
        card_of(result, gain)._replace(title=label.capitalize(), detail="against frozen")
        for label, gain in verdict.gains.items()
    ]
    if refits := verdict.refits:
        test = refits.comparison
        pair = f"{test.model} against {test.against}"
        cards.append(card_of(result, refits)._replace(title="What refits add", detail=pair))
    return Page(
        title,
        f"{result.setup.data}. {replay.summary}.",
        verdict.headline,
        cards,
        verdict.remarks,
        replay.problems,
        [
            _freshness(replay, keys),
            by_history(result, keys),
            _costs(replay, keys),
            Section("All figures", figure_tables(result, keys)),
            _method(replay),
        ],
        verdict.lead,
    )


def _freshness(replay: Replay, keys: dict[str, Key]) -> Section:
    steps = replay.by_step()

    def series(label: str, *columns: str) -> Series:
        rows = steps.filter(schedule=label)
        return Series(keys[label], *rows.select(columns).to_numpy().T)

    gains = charts.by_category(
        "The gain over a model that is never updated",
        replay.ages,
        [series(label, "gain", "gain_low", "gain_high") for label in replay.verdict.gains],
        "Age of the frozen model's data",
        Scale("MAP gained"),
        "What fresh data would add to a model of this age. Bars are 95% intervals.",
    )
    levels = charts.by_category(
        "Step by step",
        window_names(replay.evaluation),
        [series(label, "map") for label in keys],
        "Start of the step (UTC)",
        Scale("MAP"),
        "All start from the same fit. Lines that coincide hide one another.",
    )
    return Section("What fresher data gains", [Row([gains, levels])])


def _costs(replay: Replay, keys: dict[str, Key]) -> Section:
    rows = [
        [
            Cell(label, key=keys[label]),
            Cell(f"{cost.fits:,}"),
            *(
                Cell(f"{seconds:,.2f} s")
                for seconds in (cost.fit_seconds, cost.update_seconds, cost.list_seconds)
            ),
        ]
        for label, cost in replay.costs.items()
    ]
    text = (
        "What each schedule would have taken alone, on the machine that made this report. An "
        "update leaves part of its work to the next lists."
    )
    header = ["Schedule", "Fits", "Fitting", "Updating", "Listing"]
    return Section("What it costs", [Text(text), Table("Over the whole replay", header, rows)])


def _method(replay: Replay) -> Section:
    result = replay.evaluation
    model = "Model", result.records[FROZEN.label].described
    return Section(
        "Method and limits",
        [
            Bullets([*_RULES, *LIMITS]),
            Facts([model, *judging(result.setup, "step")]),
            *([Bullets(replay.notes)] if replay.notes else []),
            Folded("The steps", [window_table(result, "Users and items at each step")]),
        ],
    )
