"""Write to the log in groups, and feed it to every model before anything is acknowledged."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

from b2p.server import limits
from b2p.server.board import Board
from b2p.server.limits import Refusal
from b2p.server.served import ServedModel
from b2p.store.records import Kind, Record, Stretch
from b2p.store.store import Store, StoreError

# A commit costs about the same for one event as for fifty, so they start this far apart:
# the longer after one that several requests shared, since more are then on their way.
_GATHER_SECONDS, _BUSY_GATHER_SECONDS = 0.01, 0.025
_POLL_SECONDS = 0.05  # between looks at what other replicas wrote
_GROUP = 20_000  # records

_log = logging.getLogger("b2p.server")


class _Write(NamedTuple):
    records: list[Record]
    done: asyncio.Future[Stretch]


class Journal:
    """Call it from the event loop. The database is used from threads, so lists never wait on it."""

    def __init__(self, store: Store, models: Sequence[ServedModel], board: Board) -> None:
        self.store, self._models, self._board = store, models, board
        self.head = self.position  # as last seen
        self.read_fault: str | None = None
        self.write_fault: str | None = None
        self._waiting: list[_Write] = []
        self._waiting_records = 0
        self._to_write, self._to_read = asyncio.Event(), asyncio.Event()
        self._has_read = asyncio.Event()

    @property
    def position(self) -> int:
        """Every model includes the log up to here."""
        return min([model.follower.position for model in self._models])

    async def write(self, records: list[Record]) -> Stretch:
        """Return once the records are durable and in every model. Duplicates are left out."""
        if not records:
            return Stretch(self.position, self.position, [])
        if self._waiting_records + len(records) > limits.WAITING_RECORDS:
            raise limits.overloaded("events are waiting for the database")
        write = _Write(records, asyncio.get_running_loop().create_future())
        self._waiting.append(write)
        self._waiting_records += len(records)
        self._to_write.set()
        try:
            async with asyncio.timeout(limits.COMMIT_SECONDS):
                return await write.done
        except TimeoutError:
            raise StoreError("the database did not answer in time") from None

    async def erase(self, user: str) -> int:
        def erase() -> int:
            self._catch_up(position := self.store.erase([user], self._furthest()))
            return position

        self._board.acknowledge(position := await asyncio.to_thread(erase))
        return position

    async def reach(self, after: int = 0) -> None:
        """Wait for all that any worker has acknowledged, and for position `after`.

        Only `after` is worth a refusal: if the log cannot be read, lists go on without it.
        """
        wanted = max(after, self._board.acknowledged)
        if self.position >= wanted:
            return
        with suppress(TimeoutError):
            async with asyncio.timeout(limits.CATCH_UP_SECONDS):
                for _ in range(2):  # A look that is under way may have started too early.
                    if self.position < wanted and not self.read_fault:
                        self._to_read.set()
                        await self._has_read.wait()
                if after > max(self.head, self.position) and not self.read_fault:
                    raise limits.invalid("after", f"is past the log's end, {self.head}")
        if self.position < after:
            raise Refusal(503, f"this server has not reached position {after} yet", "after")

    async def keep_writing(self) -> None:
        with ThreadPoolExecutor(1, "commit") as thread:
            while True:
                await self._to_write.wait()
                started = time.monotonic()
                if group := self._next_group():
                    await self._write_group(group, thread)
                gap = _BUSY_GATHER_SECONDS if len(group) > 2 else _GATHER_SECONDS
                await asyncio.sleep(started + gap - time.monotonic())

    async def keep_reading(self) -> None:
        loop = asyncio.get_running_loop()
        with ThreadPoolExecutor(1, "follow") as thread:
            while True:
                timer = loop.call_later(_POLL_SECONDS, self._to_read.set)
                await self._to_read.wait()
                timer.cancel()
                self._to_read.clear()
                error = await loop.run_in_executor(thread, _failure, self._read)
                self.read_fault = _reported("read", self.read_fault, error)
                self._has_read.set()
                self._has_read.clear()

    def _next_group(self) -> list[_Write]:
        group, size = [], 0
        while self._waiting and size < _GROUP:
            write = self._waiting.pop(0)
            self._waiting_records -= len(write.records)
            if not write.done.cancelled():
                group.append(write)
                size += len(write.records)
        if not self._waiting:
            self._to_write.clear()
        return group

    async def _write_group(self, group: list[_Write], thread: ThreadPoolExecutor) -> None:
        records = [record for write in group for record in write.records]
        try:
            stretch = await asyncio.wrap_future(thread.submit(self._commit, records))
        except Exception as error:
            self.write_fault = _reported("written", self.write_fault, error)
            for write in group:
                if not write.done.cancelled():
                    write.done.set_exception(StoreError(self.write_fault))
            return
        self.write_fault = _reported("written", self.write_fault, None)
        self._board.acknowledge(stretch.end)
        kept, start = {record.position for record in stretch.records}, stretch.start
        for write in group:
            own = [record for record in write.records if record.position in kept]
            if not write.done.cancelled():
                write.done.set_result(Stretch(start, start + len(write.records), own))
            start += len(write.records)

    def _commit(self, records: list[Record]) -> Stretch:
        # The log keeps the time that an event is given, so that replays and replicas agree.
        if untimed := [r for r in records if r.time is None and r.kind is Kind.EVENT]:
            for moment, record in enumerate(untimed, self._models[0].recommender.present()):
                record.time = moment
        stretch = self.store.append(records, self._furthest())
        for model in self._models:
            model.take(stretch)
        return stretch

    def _read(self) -> None:
        self.head = self.store.head()
        if self.position < self.head:
            self._catch_up(self.head)

    def _catch_up(self, end: int) -> None:
        for model in self._models:
            model.catch_up(end)

    def _furthest(self) -> int:
        return max(model.follower.position for model in self._models)


def _failure(work: Callable[[], None]) -> Exception | None:
    try:
        work()
    except Exception as error:
        return error
    return None


def _reported(verb: str, before: str | None, error: Exception | None) -> str | None:
    """The fault that now stands. Only its start and its end are logged."""
    if error is None:
        if before:
            _log.info("The log can be %s again.", verb)
        return None
    fault = str(error) if isinstance(error, StoreError) else repr(error)
    if not before:
        _log.error("The log cannot be %s: %s", verb, fault)
    return fault
