"""A neural network's dense layer, whose result for a row does not depend on the rest of its batch.

BLAS picks its order of summing by the shape of the batch, so a single request would get other
scores, and now and then another list, than the same user in a batch.
"""

import numpy as np

from b2p.kernels.arrays import Floats
from b2p.kernels.compiling import kernel
from b2p.kernels.lanes import LANES, add_scaled, load, store


@kernel
def dense_layer(x: Floats, layer: Floats) -> Floats:
    """x @ layer[:-1] + layer[-1]. The layer's width is a multiple of LANES; x may be padded too."""
    rows, inputs = len(x), len(layer) - 1
    out = np.empty((rows, layer.shape[1]), np.float32)
    panel = np.empty((inputs + 1, LANES), np.float32)  # stays in cache for the whole batch
    for block in range(layer.shape[1] // LANES):
        for r in range(inputs + 1):
            store(panel.ctypes.data, r, load(layer.ctypes.data + r * layer.strides[0], block))
        # Four rows share each load. Past the end, the last row is simply done again.
        for a in range(0, rows, 4):
            b, c, d = min(a + 1, rows - 1), min(a + 2, rows - 1), min(a + 3, rows - 1)
            sum_a = sum_b = sum_c = sum_d = load(panel.ctypes.data, inputs)
            for r in range(inputs):
                weights = load(panel.ctypes.data, r)
                sum_a = add_scaled(sum_a, x[a, r], weights)
                sum_b = add_scaled(sum_b, x[b, r], weights)
                sum_c = add_scaled(sum_c, x[c, r], weights)
                sum_d = add_scaled(sum_d, x[d, r], weights)
            store(out.ctypes.data + a * out.strides[0], block, sum_a)
            store(out.ctypes.data + b * out.strides[0], block, sum_b)
            store(out.ctypes.data + c * out.strides[0], block, sum_c)
            store(out.ctypes.data + d * out.strides[0], block, sum_d)
    return out
