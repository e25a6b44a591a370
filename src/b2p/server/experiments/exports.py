"""A user's exposures, for their export. Experiments that have ended count too."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct

from b2p.data.durations import to_datetime
from b2p.experiments.recorded.recording import Recording
from b2p.store.exposure_lines import SEPARATOR
from b2p.store.exposures import Exposures
from b2p.store.store import Store


class StoredExposure(Struct):
    experiment: str
    variant: str
    timestamp: datetime
    history_length: int
    probability: Annotated[float, Meta(description="That the user had of this variant.")]
    items: list[str]


def exposures_of(store: Store, user: str) -> list[StoredExposure]:
    if (found := Exposures(store).of_user(user)).is_empty():
        return []
    experiments = {one.run.id: one.experiment for one in Recording.all(store)}
    return [
        StoredExposure(
            experiments[experiment].name,
            experiments[experiment].names[variant],
            to_datetime(time),
            history,
            probability,
            [item for item in items.split(SEPARATOR) if item],
        )
        for time, _, variant, history, probability, items, experiment in found.iter_rows()
    ]
