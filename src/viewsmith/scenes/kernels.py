"""Arithmetic on tuples for the compiled ray caster, which keeps them in registers."""

import math
from collections.abc import Callable
from typing import Any

import numba

from viewsmith.scenes.scene import Vector

FAR = 1e30


def kernel[F: Callable[..., Any]](function: F) -> F:
    # Kernels allocate nothing, so they can do without the runtime's reference counts on every call.
    return numba.njit(
        function, cache=True, nogil=True, fastmath=True, error_model="numpy", forceinline=True, _nrt=False
    )


@kernel
def triple(values: Any) -> Vector:
    return values[0], values[1], values[2]


@kernel
def dot(a: Any, b: Any) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def scaled(a: Any, factor: float) -> Vector:
    return a[0] * factor, a[1] * factor, a[2] * factor


@kernel
def along(start: Any, direction: Any, t: float) -> Vector:
    return start[0] + t * direction[0], start[1] + t * direction[1], start[2] + t * direction[2]


@kernel
def times(a: Any, b: Any) -> Vector:
    return a[0] * b[0], a[1] * b[1], a[2] * b[2]


@kernel
def mix(a: Any, b: Any, share: float) -> Vector:
    return along(scaled(a, 1 - share), b, share)


@kernel
def unit(a: Any) -> Vector:
    return scaled(a, 1 / math.sqrt(dot(a, a) + 1e-30))


@kernel
def reciprocal(a: Any) -> Vector:
    return 1 / nonzero(a[0]), 1 / nonzero(a[1]), 1 / nonzero(a[2])


@kernel
def nonzero(value: float) -> float:
    return value if abs(value) > 1e-15 else 1e-15


@kernel
def transformed(matrix: Any, a: Any, offset: float) -> Vector:
    """Apply a 3×4 transform to a point (offset 1) or a direction (offset 0)."""
    return (
        dot(matrix[0], a) + offset * matrix[0, 3],
        dot(matrix[1], a) + offset * matrix[1, 3],
        dot(matrix[2], a) + offset * matrix[2, 3],
    )
