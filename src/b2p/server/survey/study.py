"""The questionnaire in service, and its part of the store."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

from b2p.errors import InputError
from b2p.server import limits
from b2p.server.limits import Refusal
from b2p.store.store import Store
from b2p.store.surveys import Surveys, Uninvited

if TYPE_CHECKING:
    from b2p.experiments.survey import Questionnaire

T = TypeVar("T")

_AT_ONCE = 128


class Study:
    def __init__(self, questionnaire: "Questionnaire", store: Store) -> None:
        self.questionnaire, self._surveys = questionnaire, store.surveys
        # Anyone can reach these operations, so they get threads and a bound of their own.
        self._threads, self._waiting = ThreadPoolExecutor(2, "survey"), 0

        def agrees(earlier: str) -> bool:
            return questionnaire.asks_the_same_as(questionnaire.from_json(earlier))

        if not self._surveys.define(questionnaire.name, questionnaire.to_json(), agrees):
            raise InputError(
                f"{store.name} has answers to the questionnaire {questionnaire.name!r} with other "
                "statements or another scale; give the new one another `name`"
            )

    async def stored(self, work: Callable[[Surveys], T]) -> T:
        with self._counted():
            try:
                return await asyncio.wrap_future(self._threads.submit(work, self._surveys))
            except Uninvited as error:
                raise Refusal(403, str(error), "invitation") from None

    @contextmanager
    def _counted(self) -> Iterator[None]:
        if self._waiting >= _AT_ONCE:
            raise limits.overloaded("participants are waiting for the database")
        self._waiting += 1
        try:
            yield
        finally:
            self._waiting -= 1
