"""Answer one variant's requests in each turn of the event loop, while the others' gather.

Much of a call's cost is fixed, so answering every variant in every turn would pay it many times.
"""

import asyncio

from b2p.recommender import Request
from b2p.server.experiments.arms import Arm
from b2p.server.gathering import Answer, _answer
from b2p.server.served import ServedModel


class Rota:
    def __init__(self) -> None:
        # Variants with no rules of their own share their model's queue. The oldest comes first.
        self._queues: dict[tuple[ServedModel, int], list[tuple[Request, Answer]]] = {}

    def ask(self, arm: Arm, request: Request) -> Answer:
        loop = asyncio.get_running_loop()
        if not self._queues:
            loop.call_soon(self._answer_next)
        answer, queue = loop.create_future(), (arm.model, id(arm.rules))
        self._queues.setdefault(queue, []).append((arm.amended(request), answer))
        return answer

    def _answer_next(self) -> None:
        queue = next(iter(self._queues))
        _answer(queue[0].recommender, self._queues.pop(queue))
        if self._queues:
            asyncio.get_running_loop().call_soon(self._answer_next)
