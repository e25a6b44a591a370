"""From pairs of ids to predicted ratings."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack, cast

import numpy as np
import polars as pl

from b2p.data.ids import Id, ids_from, like
from b2p.data.reading import ReadOptions, Source, read_pairs
from b2p.data.state import State
from b2p.errors import InputError
from b2p.kernels.arrays import Sparse
from b2p.kernels.threads import over_ranges
from b2p.models.bias import predicted
from b2p.ranking.queries import Queries
from b2p.ranking.scorer import Scorer

Pairs = Source | Sequence[tuple[Id | None, Id]] | Sequence[Mapping[str, Any]]

_PAIRS = 2**15  # for a thread at a time
_FEW = 512  # Up to so many ids are looked up one by one, which spares a join with all of them.


def pairs_frame(pairs: Pairs, **options: Unpack[ReadOptions]) -> pl.DataFrame:
    """user_id and item_id."""
    if not (isinstance(pairs, list | tuple) and all(map(_is_row, pairs))):
        return read_pairs(cast(Source, pairs), **options)
    rows = [
        (row.get("user_id"), row.get("item_id")) if isinstance(row, Mapping) else row
        for row in cast(Sequence[Any], pairs)
    ]
    for at, row in enumerate(rows, 1):
        if len(row) != 2 or row[1] is None:
            raise InputError(f"pair {at} must be a user_id and an item_id")
    return pl.DataFrame(
        {name: ids_from(row[at] for row in rows) for at, name in enumerate(("user_id", "item_id"))}
    )


def _is_row(value: object) -> bool:
    return isinstance(value, Mapping | list | tuple)


def predictions(scorer: Scorer, state: State, pairs: pl.DataFrame) -> pl.DataFrame:
    """`pairs` with a column `prediction`."""
    columns = (state.users, pairs["user_id"]), (state.items, pairs["item_id"])
    users, items = (
        ids.find(column)
        if len(column) > _FEW
        else np.array([-1 if id_ is None else ids.position(id_) for id_ in column], np.int32)
        for ids, column in columns
    )
    order, ratings = users.argsort(kind="stable"), np.empty(len(users), np.float32)

    def predict(start: int, stop: int) -> None:
        rows = order[start:stop]
        distinct, starts = np.unique(users[rows], return_index=True)
        asked = Sparse.ones(np.append(starts, len(rows)), items[rows])
        ratings[rows] = predicted(scorer, Queries.of_users(state, distinct), asked)

    over_ranges(predict, len(users), _PAIRS, "Predicting")
    return pl.DataFrame([like(column, ids.kind) for ids, column in columns]).with_columns(
        prediction=ratings
    )
