"""One worker's parts, as its operations see them."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

import polars as pl

from b2p.data.dataset import Dataset
from b2p.recommender import Recommender, Request, fit, load
from b2p.server.board import Board
from b2p.server.experiments.trial import Trial
from b2p.server.gathering import Answer, Gatherer
from b2p.server.journal import Journal
from b2p.server.messages import Listing
from b2p.server.served import ServedModel
from b2p.server.settings import Settings
from b2p.server.survey.study import Study
from b2p.server.upkeep import Upkeep
from b2p.store.store import Store

_PACE = 0.02  # the share of the time in which popularity tables may be remade under steady writes


class Service:
    def __init__(
        self,
        settings: Settings,
        store: Store,
        board: Board,
        opening: Callable[[Path], Recommender] = load,
    ) -> None:
        self.settings, self.store, self.board = settings, store, board
        _rehearse()
        served = partial(ServedModel, store=store, prepare=_prepare, opening=opening)
        self.model = served(settings.model)
        self.trial: Trial | None = None
        if experiment := settings.experiment:
            self.trial = Trial(experiment, store, self.model, served)
        self.models = [self.model, *(self.trial.models if self.trial else ())]
        self.journal = Journal(store, self.models, board)
        self.upkeeps = [Upkeep(model, settings, board) for model in self.models]
        self.upkeep = self.upkeeps[0]
        self.entries = 0  # that the batches under way have asked for
        self._gatherer = Gatherer()
        self.study = Study(settings.survey, store) if settings.survey else None

    @property
    def recommender(self) -> Recommender:
        return self.model.follower.recommender

    def answer(self, request: Request) -> Answer:
        """From the server's own model, whatever experiment is running."""
        self.board.count("lists")
        return self._gatherer.ask(self.recommender, request)

    async def listing(self, request: Request, preview: bool = False) -> Listing:
        """From the user's variant, if they have one. A preview is not recorded as an exposure."""
        if not (self.trial and (ticket := self.trial.ticket(request.user_id, not preview))):
            return Listing(await self.answer(request))
        self.board.count("lists")
        return await self.trial.listing(request, ticket, not preview)

    @property
    def faults(self) -> dict[str, str]:
        faults = {
            "log": self.journal.read_fault
            or self.journal.write_fault
            or (self.trial and self.trial.recorder.fault),
            "file": next((u.file_fault for u in self.upkeeps if u.file_fault), None),
            "refit": next((u.refit_fault for u in self.upkeeps if u.refit_fault), None),
        }
        return {part: fault for part, fault in faults.items() if fault}

    @asynccontextmanager
    async def running(self, schedules: bool) -> AsyncIterator[None]:
        """If any of these fails the worker ends, where it would otherwise serve on, ever staler."""
        async with asyncio.TaskGroup() as group:
            duties = (
                self.journal.keep_writing(),
                self.journal.keep_reading(),
                *(upkeep.keep_watching(schedules) for upkeep in self.upkeeps),
                *(self.trial.duties(schedules) if self.trial else ()),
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
