"""Answer the requests of one turn of the event loop in one call, which costs far less for each."""

import asyncio
from collections.abc import Sequence

from b2p.recommender import Entry, Recommender, Request

Answer = asyncio.Future[list[Entry]]


class Gatherer:
    def __init__(self) -> None:
        self._asked: dict[Recommender, list[tuple[Request, Answer]]] = {}

    def ask(self, recommender: Recommender, request: Request) -> Answer:
        loop = asyncio.get_running_loop()
        if not self._asked:
            loop.call_soon(self._answer_all)
        answer = loop.create_future()
        self._asked.setdefault(recommender, []).append((request, answer))
        return answer

    def _answer_all(self) -> None:
        asked, self._asked = self._asked, {}
        for recommender, waiting in asked.items():
            _answer(recommender, waiting)


def _answer(recommender: Recommender, waiting: Sequence[tuple[Request, Answer]]) -> None:
    try:
        lists = recommender.answer([request for request, _ in waiting])
    except Exception as error:
        if len(waiting) > 1:  # One bad request must not fail its neighbours.
            for one in waiting:
                _answer(recommender, [one])
        elif not waiting[0][1].cancelled():
            waiting[0][1].set_exception(error)
        return
    for (_, answer), entries in zip(waiting, lists, strict=True):
        if not answer.cancelled():
            answer.set_result(entries)
