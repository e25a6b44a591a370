"""`evaluate`: from a log and some models to an `Evaluation`."""

from collections.abc import Iterable, Mapping

import polars as pl

from b2p.data.dataset import Dataset, Instant
from b2p.data.durations import Duration, format_duration
from b2p.data.reading import Source, scan_lists
from b2p.data.scattered.dataset import ScatteredDataset
from b2p.data.splits import ByTime, Scheme, Split, scheme_named
from b2p.errors import InputError, check_whole
from b2p.evaluation.candidates import Decoys
from b2p.evaluation.diversity import DIVERSITIES, checked_diversities
from b2p.evaluation.entrants import Named, entrants_of
from b2p.evaluation.in_parts import scattered_windows
from b2p.evaluation.measures import USUAL, parse_metrics
from b2p.evaluation.result import Evaluation
from b2p.evaluation.run import Run
from b2p.evaluation.setup import WHOLE_CATALOGUE, Setup, threshold_of, time_notes
from b2p.evaluation.window import Window
from b2p.metrics.hits import LONGEST_LIST
from b2p.recommender.fitting import check_dataset
from b2p.report.numbers import counted

_FEW_USERS = 300


def evaluate(
    data: Dataset,
    models: Named | Iterable[Named] | Mapping[str, Named] | None = None,
    *,
    lists: Source | Mapping[str, Source] | None = None,
    baseline: Named | None = "trending",
    split: str | Scheme | Iterable[Split] = "time",
    cutoff: Instant | list[Instant] | None = None,
    windows: int | None = None,
    horizon: Duration | None = None,
    k: int = 20,
    metrics: str | Iterable[str] = USUAL,
    decoys: int | Decoys | None = None,
    relevant_rating: float | None = None,
    repeats: bool = False,
    details: bool = True,
    diversities: Iterable[float] | None = None,
) -> Evaluation:
    """Compare models on the last steps of a log, each fitted on what came before.

    Args:
        models: Models or their names, or a dict of them by label. The verdict is about the first.
            By default, the default model, trending, popularity, b2p and ease.
        lists: Another system's lists for one window, as a file or frame, or a dict by label.
        baseline: The label to compare the others with, or a model to add for that.
        split: "time", "rating", "user" or "item"; one of `ByTime` and its kin; or ready splits.
        cutoff, windows, horizon: As in `ByTime`.
        metrics: Names, with options after colons. The verdict rests on the first for accuracy.
        decoys: Rank the test items among this many others, not in the whole catalogue.
        relevant_rating: Test items rated lower are irrelevant. By default, the data's `min_rating`.
        repeats: Lists may hold items that the user has, and choosing one again is a hit.
        details: Also gather the ROC curves and sample lists that the report shows.
        diversities: The settings on the diversity curve of an `auto` model, which takes no more
            fits. By default several, or none without `details`.
    """
    check_dataset(data, "evaluate")
    check_whole(k, "k", 1, LONGEST_LIST)
    measures = parse_metrics(metrics)
    entrants = entrants_of(models, _read(lists), baseline, data.state.timed)
    scheme = _scheme(split, bool(entrants.given), cutoff=cutoff, windows=windows, horizon=horizon)
    threshold = threshold_of(data, relevant_rating)
    decoys = decoys if decoys is None or isinstance(decoys, Decoys) else Decoys(decoys)
    if decoys and entrants.given:
        raise InputError("--lists does not go with --decoys: a file cannot rank other items")

    if diversities is None:
        diversities = DIVERSITIES if details else ()
    # Decoys are ranked by their scores, which diversity does not change.
    run = Run(data, entrants, measures, details, [] if decoys else checked_diversities(diversities))
    step = end = 0
    if isinstance(data, ScatteredDataset):
        if entrants.given:
            raise InputError("a log in parts takes no --lists")
        for window in scattered_windows(data, scheme, repeats, (int(k), threshold, decoys)):
            run.add(window)
            if window.cutoff is not None:
                step, end = window.train.horizon, window.cutoff + window.train.horizon
    else:
        for part in scheme.splits(data, repeats) if isinstance(scheme, Scheme) else scheme:
            run.add(Window(part, int(k), threshold, decoys))
            repeats = part.repeats
            if part.cutoff is not None:
                step, end = part.train.horizon, part.cutoff + part.train.horizon
            del part  # before the next is made
    run.check()
    if isinstance(scheme, ByTime) and step:
        run.notes += time_notes(data, scheme, step, end)
        if (users := sum(part.facts.users for part in run.tested)) < _FEW_USERS:
            run.notes.append(
                f"Only {counted(users, 'user')} came in the tests; more --windows or a longer "
                "--horizon would narrow the intervals."
            )
    setup = Setup(
        data=data.size,
        split=str(scheme) if isinstance(scheme, Scheme) else "as given",
        horizon=format_duration(step) if step else None,
        k=int(k),
        candidates=str(decoys or WHOLE_CATALOGUE),
        decoys=decoys.count if decoys else None,
        relevant_rating=threshold,
        repeats=repeats,
    )
    return Evaluation(
        setup, entrants, run.tested, run.records, run.failures, run.samples, run.notes
    )


def _read(lists: Source | Mapping[str, Source] | None) -> dict[str, pl.LazyFrame]:
    if lists is None:
        return {}
    sources = lists if isinstance(lists, Mapping) else {"lists": lists}
    return {str(label): scan_lists(source) for label, source in sources.items()}


def _scheme(
    split: str | Scheme | Iterable[Split], given_lists: bool, **options: object
) -> Scheme | Iterable[Split]:
    options = {key: value for key, value in options.items() if value is not None}
    if options and not isinstance(split, str):
        raise InputError(f"with a split of your own, {next(iter(options))} goes in the split")
    scheme = scheme_named(split, **options) if isinstance(split, str) else split
    if given_lists and isinstance(scheme, ByTime) and scheme.cutoff is None:
        raise InputError("--lists needs --cutoff: the moment at which the lists were made")
    return scheme
