"""How `auto` adapts to a log that is very long, or whose attention is spread very wide."""

from typing import NamedTuple

import numpy as np

from b2p.data.dataset import Dataset
from b2p.data.state import State
from b2p.kernels.arrays import Sparse
from b2p.kernels.pruning import keep_as_ratios
from b2p.models.auto.mix import EASE_UNIT
from b2p.models.ease import head_and_tail, plain_weights
from b2p.ranking.tables import DenseTable, SparseTable

HEAD, _L2 = 3072, 300.0
_LINKS = 24
_LONG, _SAMPLE = 5_000_000, 2_000_000  # interactions
# Items with events. The fewer are enough if the head has under this share of the last step.
_WIDE, _SPREAD, _HEAD_SHARE = 2**16, 2**14, 0.8
_PER_ITEM = 10  # interactions in the sample. With fewer, few items have a neighbour to learn from.
_FEW_STEPS = 4
_ALPHA = 0.5


class Reach(NamedTuple):
    share: float = 1.0  # of the users, from whom the weights are learnt
    tail: bool = False  # whether the items beyond EASE's head get weights too

    @classmethod
    def of(cls, state: State) -> "Reach":
        ever, recent = state.popularity(), state.popularity(state.step_start)
        used, spread = np.count_nonzero(ever), recent[:HEAD].sum() < _HEAD_SHARE * recent.sum()
        wide = used > (_SPREAD if spread else _WIDE)
        total, sample = int(ever.sum()), max(_SAMPLE, _PER_ITEM * int(used) if wide else 0)
        return cls(min(sample / total, 1.0) if total > _LONG else 1.0, bool(wide))

    def steps(self, most: int) -> int:
        """How many earlier steps to replay. Those of a large log are slow, and each says enough."""
        return (most, _FEW_STEPS, _FEW_STEPS // 2)[(self.share < 1) + self.tail]

    def ease(self, data: Dataset, sampled: bool) -> tuple[DenseTable, SparseTable | None]:
        """A sample has a smaller λ, so that its weights are on the scale of the whole log's."""
        l2 = _L2 * (self.share if sampled else 1)
        if not self.tail:
            return plain_weights(data, HEAD, l2), None
        head, tail = head_and_tail(data, HEAD, l2, _LINKS)
        return head, _as_lift(tail, data.state, l2)


def _as_lift(b: Sparse, state: State, l2: float) -> SparseTable:
    """log(1 + C / (E + α)), for the co-occurrences C that B stands for, and E by chance.

    The mix adds logarithms, and there B's own small weights could never raise a rare item.
    """
    users = state.interactions.astype(np.float32)
    size = keep_as_ratios(b, users, float(max(state.active, 1)), l2, _ALPHA)
    lift = np.log1p(b.values[:size], out=b.values[:size])
    lift /= EASE_UNIT
    return SparseTable(Sparse(b.offsets, b.columns[:size], lift))
