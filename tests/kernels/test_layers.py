import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from b2p.kernels.layers import dense_layer


@given(rows=st.integers(0, 9), inputs=st.integers(1, 40), width=st.sampled_from([32, 96]))
def test_equals_the_product_and_gives_a_row_the_same_bits_in_any_batch(rows, inputs, width):
    random = np.random.default_rng(rows)
    x = random.standard_normal((rows, inputs), np.float32)
    layer = random.standard_normal((inputs + 1, width), np.float32)
    out = dense_layer(x, layer)
    np.testing.assert_allclose(out, x @ layer[:-1] + layer[-1], atol=1e-4)
    for row in range(rows):
        np.testing.assert_array_equal(dense_layer(x[row : row + 1], layer)[0], out[row])
