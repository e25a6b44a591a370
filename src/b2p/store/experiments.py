"""The experiments that a server has run: their definitions, and a bandit's state."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import sqlalchemy as sa

from b2p.store.experiment_tables import experiments, tallies

if TYPE_CHECKING:
    from b2p.store.store import Store


class Run(NamedTuple):
    """A row of the table. Times are in microseconds."""

    id: int
    name: str
    definition: str  # the TOML text, as last served
    path: str  # of its file
    started: int  # when it was first served
    clock: int  # the time that the model then gave to an event with none
    changed: int | None  # when its shares or variants last changed
    served: int  # when a server last started with it
    state: str  # a bandit's, as JSON


class Runs:
    """Any thread may call it."""

    def __init__(self, store: "Store") -> None:
        self._store = store

    def all(self) -> list[Run]:
        """The last to be served comes first."""
        with self._store.connected() as connection:
            rows = connection.execute(experiments.select().order_by(experiments.c.served.desc()))
            return [Run(*row) for row in rows]

    def register(self, new: Run, variants: int, revised: Callable[[Run], Run]) -> Run:
        """Add `new` under the next id, or store what `revised` makes of one with its name."""
        with self._store.locked() as connection:
            named = experiments.c.name == new.name
            if row := connection.execute(experiments.select().where(named)).first():
                run = revised(Run(*row))
                connection.execute(experiments.update().where(named), run._asdict())
                return run
            run = new._replace(id=(connection.scalar(sa.func.max(experiments.c.id)) or 0) + 1)
            connection.execute(experiments.insert(), run._asdict())
            empty = [{"experiment": run.id, "variant": at, "lists": 0} for at in range(variants)]
            connection.execute(tallies.insert(), empty)
            return run

    def lists(self, run: Run) -> list[int]:
        """How many each variant has shown."""
        query = sa.select(tallies.c.lists).where(tallies.c.experiment == run.id)
        with self._store.connected() as connection:
            return list(connection.scalars(query.order_by(tallies.c.variant)))

    def state(self, run: Run) -> str:
        query = sa.select(experiments.c.state).where(experiments.c.id == run.id)
        with self._store.connected() as connection:
            return connection.scalar(query) or ""

    def advance(self, run: Run, old: str, new: str) -> None:
        """Replace the state, unless another replica has done so first."""
        unmoved = experiments.c.id == run.id, experiments.c.state == old
        with self._store.connected() as connection:
            connection.execute(experiments.update().where(*unmoved).values(state=new))
