"""Lists and test items as plain Python, and the metrics as their definitions read."""

from math import log2

import numpy as np

from b2p.data.events import EventArrays
from b2p.data.histories import Histories


def truth_of(rows):
    """From each user's items, or their dict of item: rating."""
    rated = [row if isinstance(row, dict) else dict.fromkeys(row, np.nan) for row in rows]
    lengths = np.array([len(row) for row in rated], np.int64)
    items = np.array([item for row in rated for item in row], np.int32)
    ratings = np.array([rating for row in rated for rating in row.values()], np.float32)
    users = np.repeat(np.arange(len(rows), dtype=np.int32), lengths)
    events = EventArrays(users, items, np.zeros(len(items), np.int64), ratings)
    return Histories.empty(len(rows)).with_events(lengths, events)


def matrix_of(lists, k):
    return np.array([[*items, *[-1] * (k - len(items))] for items in lists], np.int32)


def plain_metrics(items, relevant, k):
    """One user's. `relevant` maps each item to its rating."""
    ranks = [rank for rank, item in enumerate(items[:k], 1) if item in relevant]
    precisions = sum(hits / rank for hits, rank in enumerate(ranks, 1))
    count, capped = len(relevant), min(k, len(relevant))

    def ndcg(discount, gain=lambda item: 1):
        best = sorted(map(gain, relevant), reverse=True)[:k]
        ideal = sum(worth * discount(rank) for rank, worth in enumerate(best, 1))
        return sum(gain(items[rank - 1]) * discount(rank) for rank in ranks) / ideal

    return {
        "map": precisions / capped,
        "map:uncapped": precisions / count,
        "ndcg": ndcg(lambda rank: 1 / log2(rank + 1)),
        "ndcg:max2": ndcg(lambda rank: 1 / log2(max(rank, 2))),
        "ndcg:half-life=3": ndcg(lambda rank: 2 ** (-(rank - 1) / 2)),
        "ndcg:rating": ndcg(lambda rank: 1 / log2(rank + 1), relevant.get),
        "precision": len(ranks) / k,
        "precision:listed": len(ranks) / max(len(items[:k]), 1),
        "recall": len(ranks) / count,
        "recall:capped": len(ranks) / capped,
        "hr": float(bool(ranks)),
        "mrr": 1 / ranks[0] if ranks else 0.0,
    }


def pairs_of(split):
    """The training and the test part of a split, as sets of (user id, item id)."""
    train = split.train
    items = [*train.catalogue.ids.listed, *split.new_items]

    def pairs(user_ids, histories):
        users = np.repeat(np.arange(histories.rows), histories.lengths).tolist()
        return {(user_ids[u], items[i]) for u, i in zip(users, histories.items, strict=True)}

    return pairs(train.users.listed, train.state.histories), pairs(split.user_ids, split.truth)
