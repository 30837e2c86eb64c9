"""Arrays for the vectorised kernels."""

from math import prod

import numpy as np
from numpy.typing import DTypeLike


def aligned(shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
    """Return an empty array that starts on a cache line, so that no vector straddles two."""
    buffer = np.empty(prod(shape) * np.dtype(dtype).itemsize + 64, np.uint8)
    return np.ndarray(shape, dtype, buffer, -buffer.ctypes.data % 64)
