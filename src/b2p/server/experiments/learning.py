"""A bandit in one worker. The database holds its counts and choices, and each worker follows."""

import asyncio
from bisect import bisect_right
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache

from b2p.data import strata
from b2p.data.durations import wall_clock
from b2p.experiments import Bandit
from b2p.experiments.bandits import choose
from b2p.experiments.recorded.recording import Recording
from b2p.experiments.recorded.rounds import Learnt, next_round
from b2p.server.experiments.arms import Arm
from b2p.server.experiments.recorder import Choice
from b2p.server.served import ServedModel
from b2p.store.experiments import Runs
from b2p.store.exposures import Exposures
from b2p.store.store import StoreError

_POLL_SECONDS = 0.2


class Learner:
    """A user keeps the variant that was first chosen for them. Only digests of ids are held."""

    def __init__(
        self, recording: Recording, bandit: Bandit, arms: Sequence[Arm], model: ServedModel
    ) -> None:
        self._recording, self._bandit, self._model = recording, bandit, model
        self._runs, self._log = Runs(recording.store), Exposures(recording.store)
        self._key, self._arms = recording.store.digests.user, len(arms)
        self._choice = cache(lambda arm, chance: Choice(arms[arm], repr(chance)))
        self._stored: dict[int, Choice] = {}
        self._own: dict[int, Choice] = {}  # not yet read back from the database
        self._state: str | None = None
        self._chances: list[list[float]] = []
        self._place = self._log.end()._replace(exposures=0)
        self._follow()

    def choice(self, user: str, place: float, enrol: bool) -> tuple[Choice, bool]:
        """And whether it is new."""
        key = self._key(user)
        if known := self._stored.get(key) or self._own.get(key):
            return known, False
        (length,) = self._model.recommender.strata([user]) if self._bandit.by_stratum else [0]
        chances = self._chances[bisect_right(strata.SHORTEST, length) - 1]
        choice = self._choice(arm := choose(chances, place), chances[arm])
        if enrol:
            self._own[key] = choice
        return choice, True

    def release(self, user: str) -> None:
        """Undo a new choice whose list was never shown."""
        self._own.pop(self._key(user), None)

    async def keep_following(self) -> None:
        await _repeated(self._follow)

    async def keep_settling(self) -> None:
        await _repeated(self._settle)

    def _follow(self) -> None:
        end, run = self._log.end(), self._recording.run
        if end.events > self._place.events:
            for key in self._log.erased(self._place.events):
                self._stored.pop(key, None)
                self._own.pop(key, None)
        start = self._place.exposures
        for slab in self._log.read(run.id, start, end.exposures, items=False, enrolments=True):
            choices = slab.sort("time").select("user", "variant", "probability")
            for user, arm, chance in choices.iter_rows():
                self._stored.setdefault(key := self._key(user), self._choice(arm, chance))
                self._own.pop(key, None)
        self._place = end
        if (state := self._runs.state(run)) != self._state:
            self._chances = Learnt.decoded(state).probabilities(self._bandit, self._arms)
            self._state = state

    def _settle(self) -> None:
        now, recording = wall_clock(), self._recording
        window, end = recording.experiment.window, recording.experiment.end
        learnt = Learnt.decoded(state := self._runs.state(recording.run))
        if learnt.due(window, now) and (end is None or learnt.settled < end):
            self._runs.advance(recording.run, state, next_round(recording, learnt, now).encoded())


async def _repeated(work: Callable[[], None]) -> None:
    while True:
        with suppress(StoreError):  # The journal reports it, and the probabilities stand.
            await asyncio.to_thread(work)
        await asyncio.sleep(_POLL_SECONDS)
