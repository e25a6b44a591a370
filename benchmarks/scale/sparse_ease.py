"""How much of exact EASE's MAP@20 the sparse one keeps in a tenth of its size.

LOG is a folder with events.parquet. The figures are over the returning users of consecutive
windows, the first of which starts at CUTOFF.
"""

import sys
from pathlib import Path

import numpy as np

import b2p
from b2p.data.splits import ByTime, Split
from b2p.metrics.hits import Hits
from b2p.models import EASE
from b2p.ranking.batches import listed_items
from b2p.ranking.tables import DenseTable

sys.path.insert(0, str(Path(__file__).parents[1]))

from windows import windows_parser


def judged(split: Split, model: EASE) -> tuple[np.ndarray, int]:
    """Each returning user's average precision, and the bytes of B."""
    scorer = model.fit(split.train)
    lists, b = listed_items(scorer, split.train.state, split.users, 20), scorer.scorer.weights
    size = b.values.nbytes if isinstance(b, DenseTable) else sum(a.nbytes for a in b.matrix)
    return Hits.of(lists, split.truth).average_precision()[split.users >= 0], size


def main() -> None:
    options = windows_parser(__doc__).parse_args()
    data = b2p.Dataset.read(options.log / "events.parquet", horizon=options.horizon)
    found: dict[str, list] = {}
    for split in ByTime(options.cutoff, options.windows).splits(data):
        items = len(split.train.catalogue)
        tenth = 0.4 * items**2 / 1e9
        models = {
            "exact": EASE(),
            "sparse": EASE(memory_gb=tenth),
            "sparse, a quarter solved exactly": EASE(memory_gb=tenth, exact_items=items // 4),
        }
        for name, model in models.items():
            found.setdefault(name, []).append(judged(split, model))
    exact = np.concatenate([values for values, _ in found["exact"]])
    print(f"{items:,} items in the last window; {len(exact):,} users in all\n")
    print("| EASE | MAP@20 | Kept | ± 95% | Size |\n|---|---:|---:|---:|---:|")
    for name, windows in found.items():
        values, size = (
            np.concatenate([v for v, _ in windows]),
            windows[-1][1] / found["exact"][-1][1],
        )
        margin = 1.96 * (values - exact).std() / len(exact) ** 0.5 / exact.mean()
        kept = values.mean() / exact.mean()
        print(f"| {name} | {values.mean():.4f} | {kept:.1%} | {margin:.1%} | {size:.1%} |")


if __name__ == "__main__":
    main()
