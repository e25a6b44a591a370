from itertools import combinations

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.stats import rankdata
from sklearn.metrics.pairwise import cosine_similarity

from b2p.kernels.arrays import Sparse
from b2p.metrics import exposure
from tests.judging import matrix_of


def test_the_papers_figures_for_one_list_of_twenty():
    shown = np.where(np.arange(2766) < 20, 1000, 0)
    assert round(float(exposure.coverage(shown)), 4) == 0.0072
    assert round(float(exposure.gini_diversity(shown)), 6) == 0.007589


def test_gini_is_one_when_even_and_zero_when_nothing_is_listed():
    found = exposure.gini_diversity(np.array([[3, 3, 3], [0, 0, 0], [3, 0, 1]]))
    assert found == pytest.approx([1, 0, 2 * (2 * 0.25 + 0.75) / 4])


def test_novelty():
    audiences = np.array([8, 2, 2, 1, 0])
    assert exposure.item_novelty(audiences, 16).tolist() == [1, 3, 3, 4, 4]
    assert exposure.item_novelty(audiences, 16, "inverse").tolist() == [0.125, 0.5, 0.5, 1, 1]
    assert (exposure.item_novelty(audiences, 16, "rank") == rankdata(-audiences)).all()


@pytest.mark.parametrize(
    ("audiences", "head"),
    [([1, 5, 4], [0, 1, 0]), ([4, 2, 2, 1, 1], [1, 1, 1, 0, 0]), ([0, 0], [0, 0])],
)
def test_the_head_holds_half_and_does_not_part_equals(audiences, head):
    assert exposure.head_items(np.array(audiences)).tolist() == head


def test_means_are_over_the_items_listed():
    means = exposure.list_means(matrix_of([[0, 2], [1], []], 2), np.array([1, 5, 2]))
    assert means == pytest.approx([1.5, 5, np.nan], nan_ok=True)


def test_similarity_is_the_mean_cosine_of_the_pairs_that_have_vectors():
    rng = np.random.default_rng(0)
    vectors = rng.random((12, 4)) * (rng.random((12, 4)) < 0.35)
    lists = [rng.permutation(13)[: rng.integers(0, 7)].tolist() for _ in range(50)]
    cosines, expected = cosine_similarity(vectors), []
    for items in lists:
        pairs = [*combinations([i for i in items if i < 12 and vectors[i].any()], 2)]
        expected.append(np.mean([cosines[pair] for pair in pairs]) if pairs else np.nan)
    found = exposure.intra_list_similarity(matrix_of(lists, 6), Sparse.of(csr_array(vectors)))
    assert found == pytest.approx(expected, nan_ok=True, abs=1e-6)
