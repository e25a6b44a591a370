"""Run a server: in this process, or in several that share a port and are replaced if they die."""

import logging
import multiprocessing
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any

from b2p.errors import InputError, needs_extra
from b2p.recommender import load
from b2p.recommender.container import is_container
from b2p.server.board import shared_memory
from b2p.server.erasure import note_log
from b2p.server.settings import Settings
from b2p.server.snapshots import Borrower, Snapshots
from b2p.text import Notes

_MODULES = ("starlette", "uvicorn", "httptools", "sqlalchemy", "prometheus_client", "swagger_ui")
_RESTART_SECONDS = 1

_log = logging.getLogger("b2p.server")


def serve(settings: Settings) -> None:
    """Serve until SIGINT or SIGTERM, and finish the requests that are under way."""
    needs_extra("serving", "server", *_MODULES)
    if not is_container(settings.model):
        load(settings.model)  # It says what is wrong, before a log is made beside a mistyped name.
    memory = shared_memory(settings.workers)
    with _listeners(settings) as listeners, _until_stopped():
        host, port = listeners[0].getsockname()[:2]
        address = f"http://{f'[{host}]' if ':' in host else host}:{port}"

        def ready(what: str) -> None:
            note_log(settings.model, settings.db)
            _log.info("Serving %s, at %s", what, address)
            if settings.survey:
                _log.info("The questionnaire is at %s/survey", address)

        if settings.workers == 1:
            from b2p.server.worker import work

            work(settings, listeners[0], memory, 0, ready, load)
        else:
            _supervise(settings, listeners, memory, ready)


@contextmanager
def _until_stopped() -> Iterator[None]:
    former = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except* KeyboardInterrupt:
        pass
    finally:
        signal.signal(signal.SIGTERM, former)


@contextmanager
def _listeners(settings: Settings) -> Iterator[list[socket.socket]]:
    """One for each worker on Linux, which then spreads connections evenly; else one for all."""
    with ExitStack() as stack:

        def bound(address: Any, shared: bool) -> socket.socket:
            listener = stack.enter_context(socket.socket(family))
            if sys.platform != "win32":
                listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            if shared:
                listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
            listener.bind(address)
            return listener

        try:
            found = socket.getaddrinfo(settings.host, settings.port, type=socket.SOCK_STREAM)
            family, *_, address = min(found, key=lambda entry: entry[0])  # IPv4, if there is any
            first = bound(address, shared=False)  # This fails if any other server has the port.
            listeners = [first] * settings.workers
            if settings.workers > 1 and sys.platform == "linux":
                address = first.getsockname()
                first.close()
                listeners = [bound(address, shared=True) for _ in listeners]
        except (OSError, UnicodeError) as error:
            reason = getattr(error, "strerror", error)
            raise InputError(
                f"cannot listen on {settings.host}:{settings.port}: {reason}"
            ) from None
        yield listeners


def _supervise(
    settings: Settings, listeners: list[socket.socket], memory: Any, ready: Callable[[str], None]
) -> None:
    context = multiprocessing.get_context("spawn")
    workers: dict[int, BaseProcess] = {}
    snapshots = Snapshots()

    def start(number: int) -> Connection:
        word, telling = context.Pipe(duplex=False)
        lending, borrowing = context.Pipe()
        arguments = settings, listeners[number], memory, number, telling, borrowing
        (worker := context.Process(target=_work, args=arguments)).start()
        workers[number] = worker
        telling.close()
        borrowing.close()
        threading.Thread(target=snapshots.lend, args=(lending,), daemon=True).start()
        return word

    try:
        starting = [start(number) for number in range(settings.workers)]
        ready([*map(_heard, starting)].pop())
        while True:
            wait([worker.sentinel for worker in workers.values()])
            for number in [number for number, worker in workers.items() if not worker.is_alive()]:
                _log.error(
                    "A worker ended with status %s; starting another.", workers[number].exitcode
                )
                try:
                    _heard(start(number))
                except InputError as error:
                    _log.error("It cannot start: %s", error)
                    time.sleep(_RESTART_SECONDS)
    finally:
        for worker in workers.values():
            worker.terminate()
        for worker in workers.values():
            worker.join()


def _heard(word: Connection) -> str:
    """What a worker serves, once it does."""
    with word:
        try:
            said: str | InputError = word.recv()
        except EOFError:
            said = InputError("a worker ended while it was starting")
    if isinstance(said, InputError):
        raise said
    return said


def _work(
    settings: Settings,
    listener: socket.socket,
    memory: Any,
    number: int,
    telling: Connection,
    borrowing: Connection,
) -> None:
    from b2p.server.worker import work

    logging.getLogger("b2p").addHandler(Notes())
    with _until_stopped(), suppress(BrokenPipeError):
        try:
            work(settings, listener, memory, number, telling.send, Borrower(borrowing).load)
        except (InputError, OSError) as error:
            telling.send(InputError(str(error)))
