"""SANSA, with the incomplete Cholesky factorisation that it advises for large catalogues."""

import sys
from pathlib import Path

import numpy as np
from sansa import SANSA, ICFGramianFactorizerConfig, SANSAConfig, UMRUnitLowerTriangleInverterConfig

sys.path.insert(0, str(Path(__file__).parents[1] / "contenders"))

from matrix_log import MatrixLog, Top
from task import L2, NEIGHBOURS, K, Task


def recommend(task: Task) -> None:
    log = MatrixLog(task, np.float32)
    config = SANSAConfig(
        l2=L2,
        weight_matrix_density=NEIGHBOURS / log.X.shape[1],
        gramian_factorizer_config=ICFGramianFactorizerConfig(),
        lower_triangle_inverter_config=UMRUnitLowerTriangleInverterConfig(),
    )
    with task.timing("fit_seconds"):
        model = SANSA(config).fit(log.X)

    def top(start: int, stop: int) -> Top:
        seen = log.X[start:stop]
        scores = model.forward(seen).tocsr()
        scores = scores - scores.multiply(seen)
        items, best = np.zeros((stop - start, K), np.int32), np.full((stop - start, K), -np.inf)
        for row in range(stop - start):
            own = slice(scores.indptr[row], scores.indptr[row + 1])
            values = scores.data[own]
            kept = np.argpartition(-values, K)[:K] if len(values) > K else np.arange(len(values))
            kept = kept[np.argsort(-values[kept])]
            items[row, : len(kept)], best[row, : len(kept)] = (
                scores.indices[own][kept],
                values[kept],
            )
        return items, best

    log.write_lists(top, block=256)


if __name__ == "__main__":
    with Task() as task:
        task.run(recommend)
