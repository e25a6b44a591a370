"""implicit's cosine item kNN. It has neither EASE nor RP3β."""

import numpy as np
from implicit.nearest_neighbours import CosineRecommender, NearestNeighboursScorer
from matrix_log import MatrixLog, Top
from task import NEIGHBOURS, THREADS, K, Task


def main(task: Task) -> None:
    log = MatrixLog(task, np.float64)
    X = log.X
    with task.timing("fit_seconds"):
        model = CosineRecommender(K=NEIGHBOURS + 1, num_threads=THREADS)  # Itself included.
        model.fit(X, show_progress=False)

    def top(start: int, stop: int) -> Top:
        # `model.recommend` calls this same scorer, but spends longer on slicing out each row.
        scorer = NearestNeighboursScorer(model.similarity)
        items, scores = np.zeros((stop - start, K), np.int32), np.zeros((stop - start, K))
        for row, user in enumerate(range(start, stop)):
            found, values = scorer.recommend(X.indptr[user : user + 2], X.indices, X.data, K=K)
            items[row, : len(found)], scores[row, : len(found)] = found, values
        scores[scores == 0] = -np.inf  # Seen items pad a short list, with a score of zero.
        return items, scores

    log.write_lists(top, block=4096)


if __name__ == "__main__":
    with Task() as task:
        main(task)
