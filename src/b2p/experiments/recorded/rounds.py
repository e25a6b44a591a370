"""A bandit's state, which moves on in rounds as users' windows close."""

import msgspec
import numpy as np
import polars as pl

from b2p.data import strata
from b2p.data.durations import SECOND
from b2p.experiments.attribution import attribute
from b2p.experiments.bandits import Bandit, Counts
from b2p.experiments.recorded.recording import Recording
from b2p.store.exposures import Exposures, Place

_ROUNDS = 8  # in a window. A round reads a window of exposures, so more would cost more.
_GRACE = 2 * SECOND  # for replicas to write what they have shown


class Learnt(msgspec.Struct, frozen=True):
    """It holds no ids."""

    time: int = 0  # of the round
    settled: int = 0  # Users who were enrolled up to this time have been counted.
    place: Place = Place()  # All that came after that time is after this.
    counts: list[list[list[float]]] = []  # the fields of `Counts` × strata × variants

    @classmethod
    def decoded(cls, text: str) -> "Learnt":
        return msgspec.json.decode(text or "{}", type=cls)

    def encoded(self) -> str:
        return msgspec.json.encode(self).decode()

    def table(self, variants: int) -> np.ndarray:
        return np.array(self.counts or np.zeros((3, len(strata.NAMES), variants)))

    def probabilities(self, bandit: Bandit, variants: int) -> list[list[float]]:
        """For each stratum."""
        counts = self.table(variants)
        if bandit.by_stratum:
            return [bandit.probabilities(Counts(*one)).tolist() for one in counts.swapaxes(0, 1)]
        return [bandit.probabilities(Counts(*counts.sum(axis=1))).tolist()] * len(strata.NAMES)

    def due(self, window: int, now: int) -> bool:
        return now >= self.time + max(window // _ROUNDS, SECOND)


def next_round(recording: Recording, learnt: Learnt, now: int) -> Learnt:
    """Count the rewards of the users whose windows have closed since the last round."""
    experiment, log = recording.experiment, Exposures(recording.store)
    settled = max(now - experiment.window - _GRACE, learnt.settled)
    start = log.place_at(recording.run.started - _GRACE) if not learnt.time else learnt.place
    end, counts = log.end(), learnt.table(len(experiment.variants))
    counts[2] = 0
    if slabs := [
        *recording.exposures(start.exposures, end.exposures, items=False, enrolments=True)
    ]:
        # Two workers may each have enrolled a user, at nearly the same moment.
        enrolled = pl.concat(slabs).sort("time").unique("user", keep="first")
        _add(counts[2], enrolled.filter(pl.col("time") > settled))
        ripe = enrolled.filter(pl.col("time").is_between(learnt.settled, settled, "right"))
        if ripe.height:
            theirs = pl.col("user").is_in(ripe["user"].implode())
            shown = (s.filter(theirs) for s in recording.exposures(start.exposures, end.exposures))
            events = recording.events(start.events, end.events).filter(theirs)
            users = attribute(shown, events, experiment.window)
            paid = users.filter(experiment.design.metrics[0].name)
            _add(counts[0], ripe)
            _add(counts[1], ripe.join(paid, on="user", how="semi"))
    return Learnt(now, settled, log.place_at(settled, start), counts.tolist())


def _add(counts: np.ndarray, users: pl.DataFrame) -> None:
    groups = strata.group_of(users["history"].to_numpy())
    np.add.at(counts, (groups, users["variant"].to_physical().to_numpy()), 1)
