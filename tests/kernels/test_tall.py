import numpy as np
import pytest
from scipy.sparse import random_array

from b2p.kernels.arrays import Sparse
from b2p.kernels.tall import gram, over_rows, transform
from b2p.kernels.vectors import weighted_sums


@pytest.mark.parametrize("rows", [0, 5, 2500])
def test_products_equal_numpys(rows):
    rng = np.random.default_rng(0)
    tall, square = rng.normal(size=(rows, 32)).astype("f4"), rng.normal(size=(32, 32))
    np.testing.assert_allclose(gram(tall), tall.T.astype(float) @ tall, atol=1e-2)
    expected = tall @ square
    transform(tall, square)
    np.testing.assert_allclose(tall, expected, atol=1e-4)


def test_rows_in_parts_make_the_whole_product():
    matrix = random_array((900, 300), density=0.1, dtype="f4", rng=0).tolil()
    matrix[:9], matrix[-9:] = 0, 0
    rows, table = Sparse.of(matrix), np.random.default_rng(0).normal(size=(300, 64)).astype("f4")
    out = np.full((900, 64), np.nan, "f4")
    over_rows(lambda start, stop: weighted_sums(rows, table, start, stop, out), rows.offsets)
    np.testing.assert_allclose(out, matrix @ table, atol=1e-4)
