"""Fit on a log that is larger than memory."""

import tempfile
from functools import partial
from pathlib import Path
from typing import Unpack

from b2p import models, progress
from b2p.data.dataset import Dataset, Instant
from b2p.data.durations import Duration
from b2p.data.reading import ReadOptions, Source
from b2p.data.room import EVENT_BYTES, check_room
from b2p.data.sampling import on_sample
from b2p.data.scattered.chunks import Files, event_count, stretches
from b2p.data.scattered.dataset import ScatteredDataset
from b2p.data.scattered.folder import OnDisk
from b2p.data.scattered.reading import scatter
from b2p.data.scattered.state import Elsewhere
from b2p.data.writing import Target, check_writable, taking_turns
from b2p.memory import memory_limit
from b2p.ranking.scorer import Scorer
from b2p.recommender import model_file
from b2p.recommender.fitting import fitted_by, model_of
from b2p.recommender.model_file import Fitted

PART_EVENTS = 2**22
_MOST_IN_MEMORY = 2**25  # events. Past here parts are about as quick, and far smaller.
_LEAST_BYTES = 10**9  # a part, a sample to learn from, and the interpreter


def outgrows_memory(events: Files, **options: Unpack[ReadOptions]) -> bool:
    """Whether these files are better fitted on disk."""
    rows = event_count(events, options)
    return rows > min(_MOST_IN_MEMORY, max(memory_limit() / 2 / EVENT_BYTES, PART_EVENTS))


def fit_on_disk(
    events: Files,
    path: Target,
    model: models.Model | str | None = None,
    items: Source | None = None,
    *,
    horizon: Duration | None = None,
    now: Instant | None = None,
    min_rating: float | None = None,
    **options: Unpack[ReadOptions],
) -> str:
    """Fit on files of any size, write the model to `path`, and say how large the log was.

    The log waits in a temporary folder beside `path`, since /tmp is often held in memory. The
    other arguments are those of `Dataset.read` and `b2p.fit`.
    """
    chosen, folder = model_of(model), check_writable(path).parent
    pieces = stretches(events, options)
    rows = sum(stretch.rows for stretch in pieces)
    needed = min(EVENT_BYTES * rows, _LEAST_BYTES)
    check_room(f"a fit on about {rows:,} events", needed, "give it more, or use --spark")
    with tempfile.TemporaryDirectory(prefix=".b2p-", dir=folder) as scratch:
        chunks = OnDisk([partial(stretch.chunks, options) for stretch in pieces], Path(scratch))
        with progress.waiting("Reading the log in chunks"):
            data = scatter(
                chunks,
                rows // PART_EVENTS + 1,
                items,
                horizon=horizon,
                now=now,
                min_rating=min_rating,
                **options,
            )
        save(path, fit_in_parts(data, chosen))
        return data.size


def fit_in_parts(data: ScatteredDataset, model: models.Model) -> Fitted:
    return fitted_by(partial(scorer_of, data, model), data, model)


def scorer_of(data: Dataset, model: models.Model) -> Scorer:
    """A model that needs more than sums over users is fitted in one task, on all the events."""
    try:
        return model.fit(data)
    except Elsewhere:
        return on_sample(data, 1.0, model.fit)


def save(path: Target, fitted: Fitted) -> None:
    if not Path(path).exists():
        return model_file.save(path, fitted)
    with taking_turns(path):  # A server may be about to rewrite the file that is there.
        return model_file.save(path, fitted)
