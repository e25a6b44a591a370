"""Begin an experiment in a store, and record lists, without a server."""

from pathlib import Path

from b2p.data.durations import wall_clock
from b2p.experiments import Experiment
from b2p.experiments.recorded.recording import Recording
from b2p.store.exposure_lines import line_of
from b2p.store.exposures import Exposures

TWO = "[variants.a]\n[variants.b]\n"


def begun(store, text=TWO, clock=None):
    return Recording.begin(store, Experiment.parse(text, Path("test.toml")), clock or wall_clock())


def show(recording, *rows, enrols=False, after=0):
    """Rows of (user, variant, time)."""
    shown = [(t, u, v, enrols, line_of(t, u, v, 2, "0.5", ["i1", u])) for u, v, t in rows]
    Exposures(recording.store).append(recording.run.id, shown, after)
