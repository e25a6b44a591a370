"""One process that serves."""

import asyncio
import gc
import logging
import socket
import sys
from collections.abc import Callable
from multiprocessing import parent_process
from pathlib import Path
from typing import Any

import uvicorn

from b2p.recommender import Recommender
from b2p.server import limits
from b2p.server.app import application
from b2p.server.board import Board
from b2p.server.connections import BoundedProtocol
from b2p.server.service import Service
from b2p.server.settings import Settings
from b2p.server.upkeep import settle
from b2p.store import open_store

_BACKLOG = 2048
_IDLE_SECONDS = 75  # Longer than proxies keep a connection, so that they never use a closed one.


def work(
    settings: Settings,
    listener: socket.socket,
    memory: Any,
    number: int,
    ready: Callable[[str], None],
    opening: Callable[[Path], Recommender],
) -> None:
    """Load, catch up with the log, and only then listen. It returns on SIGINT or SIGTERM."""
    logging.getLogger("b2p").setLevel(logging.WARNING)  # or each odd event would get a line
    for name in ("b2p.server", "b2p.compiling"):
        logging.getLogger(name).setLevel(logging.INFO)
    with open_store(settings.db) as store:
        service = Service(settings, store, Board(memory, number), opening)
        config = uvicorn.Config(
            application(service),
            http=BoundedProtocol,
            ws="none",
            lifespan="off",
            log_config=None,
            log_level=logging.ERROR,
            access_log=False,  # It would keep the ids of users who are later erased.
            proxy_headers=False,
            server_header=False,
            backlog=_BACKLOG,
            limit_concurrency=limits.CONNECTIONS + 1,  # It refuses on reaching this.
            timeout_keep_alive=_IDLE_SECONDS,
            timeout_graceful_shutdown=limits.COMMIT_SECONDS,
        )
        settle()
        gc.set_threshold(50_000)
        sys.setswitchinterval(
            0.001
        )  # A thread that commits or loads should not hold lists up long.
        listener.listen(_BACKLOG)
        ready(f"{service.recommender!r}, with its log in {store.name}")
        with asyncio.Runner(loop_factory=config.get_loop_factory()) as runner:
            runner.run(_serve(service, uvicorn.Server(config), listener, schedules=number == 0))


async def _serve(
    service: Service, server: uvicorn.Server, listener: socket.socket, schedules: bool
) -> None:
    if parent := parent_process():  # A worker does not outlive a supervisor that was killed.

        def leave() -> None:
            server.should_exit = True
            loop.remove_reader(parent.sentinel)

        (loop := asyncio.get_running_loop()).add_reader(parent.sentinel, leave)
    async with service.running(schedules):
        await server.serve([listener])
