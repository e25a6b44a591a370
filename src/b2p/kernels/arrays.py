"""The array types that kernels take. Numba compiles once per type, so there are few."""

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int32]  # users, items and classes
Longs = NDArray[np.int64]  # row offsets, and times in microseconds since 1970
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Codes = NDArray[np.uint8]
Mask = NDArray[np.bool_]
