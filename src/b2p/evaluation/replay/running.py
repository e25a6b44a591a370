"""Judge every schedule's lists at each step, on what its users then chose."""

from collections.abc import Iterable

from b2p import progress
from b2p.data.dataset import Dataset, Instant
from b2p.data.durations import Duration, format_duration
from b2p.data.splits import ByTime
from b2p.data.splits.by_time import split_at
from b2p.data.summary import remarks
from b2p.errors import InputError, check_whole
from b2p.evaluation.entrants import Entrants, Named
from b2p.evaluation.measures import PAPER, parse_metrics
from b2p.evaluation.records import Record, Tested
from b2p.evaluation.replay.result import Replay
from b2p.evaluation.replay.schedules import FROZEN, REFITS, Refit, Schedule, plan, schedules_of
from b2p.evaluation.replay.serving import Services
from b2p.evaluation.result import Evaluation
from b2p.evaluation.setup import WHOLE_CATALOGUE, Setup, threshold_of, time_notes
from b2p.evaluation.window import Window
from b2p.metrics.hits import LONGEST_LIST
from b2p.recommender.fitting import check_dataset, model_of


def replay(
    data: Dataset,
    model: Named | None = None,
    *,
    refit: Refit | Iterable[Refit] = REFITS,
    cutoff: Instant | None = None,
    steps: int | None = None,
    horizon: Duration | None = None,
    k: int = 20,
    relevant_rating: float | None = None,
    repeats: bool = False,
) -> Replay:
    """Fit a model, then at each step recommend for its users and update with its events.

    Args:
        refit: The intervals to compare: times such as "6h", numbers of steps, or "never". Each is
            updated at every step, and set against the first fit left "frozen".
        cutoff: Where the first step starts. By default the steps are the log's last.
        steps: By default up to twelve. The other arguments are as in `evaluate`.
    """
    check_dataset(data, "replay")
    check_whole(k, "k", 1, LONGEST_LIST)
    chosen = model_of(model)
    threshold, metrics = threshold_of(data, relevant_rating), parse_metrics(PAPER)
    cutoffs, length = plan(data, cutoff, steps, horizon)
    schedules = schedules_of(refit, length)
    labels = [schedule.label for schedule in schedules]
    entrants = Entrants(dict.fromkeys(labels, chosen), labels, FROZEN.label)

    services = Services(data, chosen, schedules, cutoffs)
    records = {label: Record(entrants.about(label)) for label in labels}
    tested: dict[int, Tested] = {}
    for step, start in enumerate(progress.track(cutoffs, "Replaying", len(cutoffs))):
        window = Window(split_at(data, start, length, repeats), int(k), threshold)
        if len(window.relevant.items):
            tested[step] = Tested.of(window)
            for label, trial in services.trials(step, window).items():
                records[label].take(trial, metrics)
    if not any(tested):  # Only the first step, in which nothing is stale yet, or none.
        raise InputError(
            "too little data: no user chose a relevant item after the first step "
            "(see --horizon, --cutoff and --repeats)"
        )

    notes = [
        *remarks(data.state, data.notes, chose_horizon=False),
        *time_notes(data, ByTime(cutoff, horizon=horizon), length, cutoffs[-1] + length),
        *_notes(schedules, len(cutoffs), len(tested)),
        *(f"{chosen.name}, first fit: {note}" for note in services.notes),
    ]
    way = "replay", format_duration(length), int(k), WHOLE_CATALOGUE, None, threshold, repeats
    parts = list(tested.values())
    evaluation = Evaluation(Setup(data.size, *way), entrants, parts, records, {}, [], notes)
    return Replay(evaluation, chosen, schedules, services.costs, list(tested), length)


def _notes(schedules: list[Schedule], steps: int, tested: int) -> list[str]:
    notes = [
        f"The replay ends before “{schedule.label}” refits; more --steps would test it."
        for schedule in schedules
        if schedule.every and schedule.every >= steps
    ]
    if tested < steps:
        notes.append(
            f"No user chose a relevant item in {steps - tested:,} of the {steps:,} steps. Those "
            "have no figures, though their events reach the models."
        )
    return notes
