"""A model file in service: it follows the log, is swapped when it changes, and loses the erased."""

import threading
from collections.abc import Callable
from pathlib import Path

from b2p.data.writing import taking_turns
from b2p.errors import InputError
from b2p.recommender import Recommender, load
from b2p.server import editions
from b2p.server.editions import Copy, Stamp
from b2p.server.following import Follower
from b2p.store.records import Stretch
from b2p.store.store import Store, StoreError


class ServedModel:
    """Any thread may call it. `prepare` readies each recommender before it takes over.

    What `opening` gives must not map the file itself, since `cp` writes in place.
    """

    def __init__(
        self,
        path: Path,
        store: Store,
        prepare: Callable[[Recommender], None] = lambda _: None,
        opening: Callable[[Path], Recommender] = load,
    ) -> None:
        self.path, self._store, self._prepare, self._opening = path, store, prepare, opening
        self._moving = threading.Lock()  # the follower
        self._filing = threading.RLock()  # the file
        self._refused: tuple[Stamp, str] | None = None
        self._saved = 0  # Erasures up to this position are known to have reached the file.
        self.edition = editions.edition_of(path)
        self.follower = self._loaded()

    @property
    def recommender(self) -> Recommender:
        return self.follower.recommender

    def catch_up(self, end: int) -> None:
        with self._moving:
            self.follower.catch_up(end)

    def take(self, stretch: Stretch) -> None:
        with self._moving:
            self.follower.take(stretch)

    def refresh(self) -> bool:
        """Swap to the file if it is a new edition. A bad one raises, and the old model stays."""
        with self._filing:
            if (edition := editions.edition_of(self.path)) == self.edition:
                return False
            if self._refused and self._refused[0] == edition:
                raise InputError(self._refused[1])
            try:
                follower = self._loaded()
            except StoreError:
                raise
            except Exception as error:
                known = isinstance(error, InputError)
                self._refused = edition, str(error) if known else f"{self.path} fails: {error!r}"
                raise InputError(self._refused[1]) from error
            with self._moving:
                follower.catch_up()
                self.follower, self.edition, self._saved = follower, edition, 0
            return True

    @property
    def holds_erased(self) -> bool:
        """Whether the file may still hold a user whom the log has erased."""
        return self.follower.last_erasure > self._saved

    def purge(self) -> None:
        """See that the file holds no user whom the log has erased so far."""
        with self._filing:
            self.refresh()
            while self.holds_erased:
                with taking_turns(self.path), self._moving:
                    self._save()
                self.refresh()

    def _save(self) -> None:
        follower, log = self.follower, self._store.identity
        copy = Copy(self.edition, log, follower.position)
        done = editions.reaches(self.path, log, follower.last_erasure)
        if done or editions.replace(self.path, follower.marked(), self.edition, copy):
            self._saved = follower.last_erasure

    def _loaded(self) -> Follower:
        follower = Follower(self._opening(self.path), self._store)
        follower.catch_up()
        self._prepare(follower.recommender)
        follower.catch_up()
        return follower
