"""EASE written by hand: the Gram matrix inverted in float32, and scores in blocks of 256."""

import numpy as np
from matrix_log import MatrixLog, Top
from scipy import linalg
from task import L2, K, Task


def main(task: Task) -> None:
    log = MatrixLog(task, np.float32)
    X = log.X
    with task.timing("fit_seconds"):
        gram = (X.T @ X).toarray(order="F")
        gram[np.diag_indices_from(gram)] += L2
        # The inverse is symmetric, so transposing gives the row-major layout that scoring needs.
        B = np.ascontiguousarray(linalg.inv(gram, overwrite_a=True, check_finite=False).T)
        B /= -B.diagonal()
        np.fill_diagonal(B, 0)

    def top(start: int, stop: int) -> Top:
        histories = X[start:stop]
        scores = histories @ B
        scores[histories.nonzero()] = -np.inf
        items = np.argpartition(scores, -K)[:, -K:]
        best = np.take_along_axis(scores, items, 1)
        order = np.argsort(-best)
        return np.take_along_axis(items, order, 1), np.take_along_axis(best, order, 1)

    log.write_lists(top, block=256)


if __name__ == "__main__":
    with Task() as task:
        main(task)
