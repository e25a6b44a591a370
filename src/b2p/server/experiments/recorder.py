"""Write exposures behind the answers, in groups. No list waits for the database."""

import asyncio
import logging
from typing import NamedTuple

from b2p.experiments.recorded.recording import Recording
from b2p.recommender import Entry
from b2p.server.experiments.arms import Arm
from b2p.server.served import ServedModel
from b2p.store.exposure_lines import line_of
from b2p.store.exposures import Exposure, Exposures
from b2p.store.store import StoreError

GATHER_SECONDS = 0.2  # Writes start at least this far apart; after a lull, one starts at once.
WAITING = 2**26  # characters of exposures that are kept while the database is away

_log = logging.getLogger("b2p.server")


class Choice(NamedTuple):
    arm: Arm
    probability: str  # as it is written


# A user's id, their choice, whether a bandit made it just now, and the time.
Ticket = tuple[str, Choice, bool, int]


class Recorder:
    """Call it from the event loop. All history lengths are by the server's own model."""

    def __init__(self, recording: Recording, model: ServedModel) -> None:
        self._exposures, self._id, self._model = Exposures(recording.store), recording.run.id, model
        self.fault: str | None = None
        self._turn: list[tuple[Ticket, list[Entry]]] = []
        self._waiting: list[Exposure] = []
        self._size = self._lost = 0
        self._after = 0  # Erasures up to this position came before all that is waiting.
        self._to_write, self._writing = asyncio.Event(), asyncio.Lock()

    def note(self, ticket: Ticket, entries: list[Entry]) -> None:
        if not self._turn:
            asyncio.get_running_loop().call_soon(self._line_up)
        self._turn.append((ticket, entries))

    async def keep_writing(self) -> None:
        try:
            while True:
                await self._to_write.wait()
                await asyncio.shield(self.write())
                await asyncio.sleep(GATHER_SECONDS)
        finally:
            self._line_up()
            await self.write()

    async def write(self) -> None:
        """Commit all that is waiting. If the database is away, it goes on waiting."""
        async with self._writing:
            await self._write()

    async def _write(self) -> None:
        self._to_write.clear()
        shown, size, after = self._waiting, self._size, self._after
        if not shown:
            return
        self._waiting = []
        try:
            await asyncio.to_thread(self._exposures.append, self._id, shown, after)
        except StoreError as error:
            if not self.fault:
                _log.error("Exposures cannot be written, and are kept for now: %s", error)
            self.fault, self._waiting, self._after = str(error), shown + self._waiting, after
            self._to_write.set()
            return
        if self.fault:
            _log.info("Exposures can be written again; %s were lost.", f"{self._lost:,}")
        self.fault, self._size, self._lost = None, self._size - size, 0

    def _line_up(self) -> None:
        """Right after the answers, and so before any event that they lead to."""
        turn, self._turn = self._turn, []
        if not turn or self._size > WAITING:
            self._lost += len(turn)
            return
        follower = self._model.follower
        if not self._waiting:
            self._after = follower.position
        lengths = follower.recommender.strata([ticket[0] for ticket, _ in turn])
        for (ticket, entries), length in zip(turn, lengths, strict=True):
            user, (arm, chance), enrols, time = ticket
            line = line_of(time, user, arm.number, length, chance, [e.item_id for e in entries])
            self._waiting.append((time, user, arm.number, enrols, line))
            self._size += len(line)
        self._to_write.set()
