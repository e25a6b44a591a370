"""One worker's parts, as its operations see them."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import polars as pl

from b2p.data.dataset import Dataset
from b2p.recommender import Recommender, Request, fit
from b2p.server.board import Board
from b2p.server.gathering import Answer, Gatherer
from b2p.server.journal import Journal
from b2p.server.served import ServedModel
from b2p.server.settings import Settings
from b2p.server.upkeep import Upkeep
from b2p.store.store import Store

_PACE = 0.02  # the share of the time in which popularity tables may be remade under steady writes


class Service:
    def __init__(self, settings: Settings, store: Store, board: Board) -> None:
        self.settings, self.store, self.board = settings, store, board
        _rehearse()
        self.model = ServedModel(settings.model, store, _prepare)
        self.journal = Journal(store, [self.model], board)
        self.upkeep = Upkeep(self.model, settings, board)
        self.entries = 0  # that the batches under way have asked for
        self._gatherer = Gatherer()

    @property
    def recommender(self) -> Recommender:
        return self.model.follower.recommender

    def answer(self, request: Request) -> Answer:
        """The one place where a request for a list gets its recommender."""
        self.board.count("lists")
        return self._gatherer.ask(self.recommender, request)

    @property
    def faults(self) -> dict[str, str]:
        faults = {
            "log": self.journal.read_fault or self.journal.write_fault,
            "file": self.upkeep.file_fault,
            "refit": self.upkeep.refit_fault,
        }
        return {part: fault for part, fault in faults.items() if fault}

    @asynccontextmanager
    async def running(self, schedules: bool) -> AsyncIterator[None]:
        """If any of these fails the worker ends, where it would otherwise serve on, ever staler."""
        async with asyncio.TaskGroup() as group:
            duties = (
                self.journal.keep_writing(),
                self.journal.keep_reading(),
                self.upkeep.keep_watching(schedules),
            )
            tasks = [*map(group.create_task, duties)]
            yield
            for task in tasks:
                task.cancel()


def _prepare(recommender: Recommender) -> None:
    recommender.pace(_PACE)
    recommender.warm()


def _rehearse() -> None:
    """Load, or compile, what the first events would otherwise hold every list up for."""
    events = pl.DataFrame({"user_id": [1, 2], "item_id": [1, 2], "timestamp": [10**9, 10**9 + 1]})
    toy = fit(Dataset.from_frame(events), "trending")
    for _ in range(2):
        toy.recommend_for(1)
        toy.update(events, {"item_id": 3, "title": "A title", "genres": ["A genre"]})
