"""What the compiled kernels share. Importing this loads numba, so import kernels where they are used."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

# SplitMix64: the n-th random word is `scramble(key + n * STRIDE)`.
STRIDE = np.uint64(0x9E3779B97F4A7C15)


def kernel(function: Function) -> Function:
    """Compiled on first use and run without the GIL. numba's disk cache is not used, because it pickles."""
    return cast(Function, numba.njit(nogil=True, error_model="numpy")(function))


@kernel
def scramble(word: np.uint64) -> np.uint64:
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@kernel
def uniform(word: np.uint64) -> float:
    """A number in [0, 1)."""
    return float(np.int64(scramble(word) >> np.uint64(11))) * 2.0**-53
