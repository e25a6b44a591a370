"""What a worker does between requests: watch a model's file, and have it refitted when due."""

import asyncio
import gc
import logging
import time
from contextlib import suppress

from b2p.errors import InputError
from b2p.server.board import Board
from b2p.server.processes import run_module
from b2p.server.refit import REFITTED
from b2p.server.served import ServedModel
from b2p.server.settings import Settings

_LOOK_SECONDS = 0.25
_RETRY_SECONDS = 5  # after a file could not be rewritten
_REST_SECONDS = 600  # No scheduled refit comes sooner after the start, or after another attempt.

_log = logging.getLogger("b2p.server")


class Upkeep:
    def __init__(self, model: ServedModel, settings: Settings, board: Board) -> None:
        self._model, self._settings, self._board = model, settings, board
        self.file_fault: str | None = None
        self.refit_fault: str | None = None
        self._refit: asyncio.Task[None] | None = None
        self._attempted = time.time()

    @property
    def refitting(self) -> bool:
        return self._refit is not None and not self._refit.done()

    def start_refit(self) -> None:
        if not self.refitting:
            self._refit = asyncio.create_task(self._run_refit())

    async def keep_watching(self, schedules: bool) -> None:
        model, edition = self._model, self._model.edition
        while True:
            try:
                await asyncio.to_thread(model.purge)
                self.file_fault = None
            except (InputError, OSError) as error:
                if self.file_fault != str(error):
                    _log.error("Serving goes on with the model in memory, but %s", error)
                self.file_fault = str(error)
                if model.holds_erased:
                    await asyncio.sleep(_RETRY_SECONDS)
            if model.edition != edition:
                edition = model.edition
                self._board.count("swaps")
                _log.info("Now serving the new %s: %r.", model.path, model.recommender)
                await asyncio.to_thread(settle)
            if schedules and self._due():
                self.start_refit()
            await asyncio.sleep(_LOOK_SECONDS)

    def _due(self) -> bool:
        model, every = self._model, self._settings.refit_seconds
        if every is None or model.follower.position == model.recommender.marks.get(REFITTED, 0):
            return False
        rested = self._attempted + min(every, _REST_SECONDS)
        return time.time() >= max(model.edition.written / 1e9 + every, rested)

    async def _run_refit(self) -> None:
        _log.info("Refitting %s.", self._model.path)
        try:
            self.refit_fault = await self._refit_fault()
        except OSError as error:
            self.refit_fault = str(error)
        self._board.count("failed_refits" if self.refit_fault else "refits")
        if self.refit_fault:
            _log.error("The refit failed: %s", self.refit_fault)
        with suppress(InputError, OSError):  # The watch reports these.
            await asyncio.to_thread(self._model.refresh)
        self._attempted = time.time()

    async def _refit_fault(self) -> str | None:
        path, db = self._model.path.absolute(), self._settings.db
        status, said = await run_module("b2p.server.refit", path, db, "stderr")
        lines = said.decode(errors="replace").splitlines() or [f"status {status}"]
        return lines[-1] if status else None


def settle() -> None:
    """Free a former model, and spare the collector from walking the present one again and again."""
    gc.unfreeze()
    gc.collect()
    gc.freeze()
