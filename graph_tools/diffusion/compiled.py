"""What the kernels share. A kernel is interpreted until it has had enough work to be worth compiling."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from functools import cached_property
from types import FunctionType
from typing import Any, TypeVar, cast

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

# SplitMix64: the n-th random word is `scramble(key + n * STRIDE)`.
STRIDE = np.uint64(0x9E3779B97F4A7C15)
_MIX, _REMIX = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)
_11, _27, _30, _31 = map(np.uint64, (11, 27, 30, 31))

# Loading numba and compiling a kernel takes seconds, which is longer than all the work on a small graph.
_PATIENCE, _SMALL = 0.3, 20_000
_COMPILING = threading.RLock()


class _Kernel:
    """Both forms give the same result, so nothing depends on when the change is made."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function, self.spent = function, 0.0

    def __call__(self, *arguments: Any) -> Any:
        if self.spent > _PATIENCE or max(getattr(each, "size", 1) for each in arguments) > _SMALL:
            self.spent = max(self.spent, 2 * _PATIENCE)
            return self.compiled(*arguments)
        began = time.thread_time()
        with np.errstate(all="ignore"):
            result = self.interpreted(*arguments)
        self.spent += time.thread_time() - began
        return result

    @cached_property
    def interpreted(self) -> Any:
        return self._calling("interpreted")

    @cached_property
    def compiled(self) -> Any:
        """It runs without the GIL. numba's disk cache is not used, because it pickles."""
        with _COMPILING:
            import numba

            options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
            return numba.njit(**options)(self._calling("compiled"))

    def _calling(self, form: str) -> FunctionType:
        """The function, with each kernel that it calls in this form."""
        code, names = self.function.__code__, dict(self.function.__globals__)
        for name in code.co_names:
            if isinstance(names.get(name), _Kernel):
                names[name] = getattr(names[name], form)
        return FunctionType(code, names)


def kernel(function: Function) -> Function:
    return cast(Function, _Kernel(function))


@kernel
def scramble(word: np.uint64) -> np.uint64:
    word = (word ^ (word >> _30)) * _MIX
    word = (word ^ (word >> _27)) * _REMIX
    return word ^ (word >> _31)


@kernel
def uniform(word: np.uint64) -> float:
    """A number in [0, 1)."""
    return float(np.int64(scramble(word) >> _11)) * 2.0**-53
