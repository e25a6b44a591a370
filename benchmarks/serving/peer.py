"""implicit's item kNN, the peers' quickest model for one request, behind FastAPI.

`/plain` is written as the two libraries' manuals show. `/tuned` calls implicit's scorer directly
and skips FastAPI's encoder. Neither takes events, and a new user gets one fixed list.
"""

import gc
import socket
import sys

import numpy as np
import orjson
import polars as pl
import uvicorn
from fastapi import FastAPI, Response
from implicit.nearest_neighbours import CosineRecommender, NearestNeighboursScorer
from scipy import sparse

events = pl.read_parquet(sys.argv[1], columns=["user_id", "item_id"]).drop_nulls().unique()
rows, columns = (events[name].rank("dense").to_numpy() - 1 for name in events.columns)
users = {str(user): row for row, user in enumerate(events["user_id"].unique().sort())}
items = events["item_id"].unique().sort().to_list()
X = sparse.csr_matrix((np.ones(len(events)), (rows, columns)))
model = CosineRecommender(K=20)  # its default, and quicker than the 100 of the other benchmarks
model.fit(X, show_progress=False)
scorer = NearestNeighboursScorer(model.similarity)
counts = np.bincount(columns)
popular = np.argsort(-counts)
gc.freeze()

app = FastAPI()


def listing(found: np.ndarray, scores: np.ndarray) -> dict:
    entries = enumerate(zip(found.tolist(), scores.tolist(), strict=True), 1)
    return {
        "items": [
            {"item_id": items[item], "rank": rank, "score": score, "source": "item-knn"}
            for rank, (item, score) in entries
        ]
    }


@app.get("/tuned")
async def tuned(user_id: str, k: int = 20) -> Response:
    if (row := users.get(user_id)) is None:
        found = popular[:k], counts[popular[:k]]
    else:
        found = scorer.recommend(X.indptr[row : row + 2], X.indices, X.data, K=k)
    return Response(orjson.dumps(listing(*found)), media_type="application/json")


@app.get("/plain")
async def plain(user_id: str, k: int = 20) -> dict:
    if (row := users.get(user_id)) is None:
        return listing(popular[:k], counts[popular[:k]])
    return listing(*model.recommend(row, X[row], N=k))


config = uvicorn.Config(app, access_log=False, proxy_headers=False, log_level="error")
uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[2]))])
