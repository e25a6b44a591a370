"""implicit's item kNN, ALS and BPR. It has neither EASE nor RP3β."""

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from implicit.cpu.bpr import BayesianPersonalizedRanking
from implicit.nearest_neighbours import (
    CosineRecommender,
    ItemItemRecommender,
    NearestNeighboursScorer,
)
from matrix_log import MatrixLog, Top
from task import BPR, IMPLICIT_ALS, NEIGHBOURS, THREADS, K, Task
from threadpoolctl import threadpool_limits

FACTORS = {
    # Its alpha is the whole confidence, where b2p's is added to 1.
    "implicit-als": lambda factors, alpha, l2, epochs: AlternatingLeastSquares(
        factors, l2, 1 + alpha, iterations=epochs, num_threads=THREADS, random_state=0
    ),
    "bpr": lambda factors, learning_rate, l2, epochs: BayesianPersonalizedRanking(
        factors, learning_rate, l2, iterations=epochs, num_threads=THREADS, random_state=0
    ),
}


def factors(task: Task) -> None:
    log = MatrixLog(task, np.float32)
    with task.timing("fit_seconds"):
        model = FACTORS[task.name](**(BPR if task.name == "bpr" else IMPLICIT_ALS))
        model.fit(log.X, show_progress=False)
    model.num_threads = 1  # Each block of users has a thread.

    def top(start: int, stop: int) -> Top:
        return model.recommend(np.arange(start, stop), log.X[start:stop], K)

    log.write_lists(top, block=4096)


def neighbours(task: Task) -> None:
    log = MatrixLog(task, np.float64)
    X = log.X
    with task.timing("fit_seconds"):
        kind = ItemItemRecommender if task.name == "association" else CosineRecommender
        model = kind(K=NEIGHBOURS + 1, num_threads=THREADS)  # Itself included.
        model.fit(X, show_progress=False)
        if task.name == "association":  # From counts of shared users to P(i | j).
            counts = model.similarity
            counts.data /= np.bincount(X.indices).repeat(np.diff(counts.indptr))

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
    with Task() as task, threadpool_limits(1, "blas"):  # as its manual advises
        task.run(factors if task.name in FACTORS else neighbours)
