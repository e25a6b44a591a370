"""Ways to divide a dataset into what a model may see and what it is judged on."""

from b2p.data.splits.at_random import ByItem, ByRating, ByUser
from b2p.data.splits.by_time import ByTime, split_at
from b2p.data.splits.naming import scheme_named
from b2p.data.splits.split import Scheme, Split

__all__ = ["ByItem", "ByRating", "ByTime", "ByUser", "Scheme", "Split", "scheme_named", "split_at"]
