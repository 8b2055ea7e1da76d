"""Kernels for PyTorch, CuPy and NumPy arrays of float32, which may be strided.

On a GPU they are enqueued on the current stream of the array's library, and do not wait. On the
CPU they run at once.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from . import _kernels
from ._kernels import Error, throw_if_faulted

__all__ = ["Error", "diffuse", "row_sums", "throw_if_faulted"]

_DLPACK_CUDA = 2


def _is_on_gpu(array: Any) -> bool:
    return hasattr(array, "__dlpack_device__") and array.__dlpack_device__()[0] == _DLPACK_CUDA


def _shared(array: Any, name: str) -> Any:
    """Exports a GPU array with no synchronization, since the kernels use its own stream."""
    if hasattr(array, "is_neg") and array.is_neg():  # PyTorch's export would drop the sign.
        raise ValueError(f"{name} has a lazy minus sign: pass {name}.resolve_neg()")
    return array.__dlpack__(stream=-1) if _is_on_gpu(array) else array


@contextmanager
def _current_stream(array: Any) -> Iterator[int]:
    """Makes the array's device current, and gives the handle of its library's current stream."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if not _is_on_gpu(array):
        yield 0
    elif torch and isinstance(array, torch.Tensor):
        with torch.cuda.device(array.device):
            yield torch.cuda.current_stream().cuda_stream
    elif cupy and isinstance(array, cupy.ndarray):
        with array.device:
            yield cupy.cuda.get_current_stream().ptr
    else:
        raise TypeError(f"a GPU array must be PyTorch's or CuPy's, not a {type(array).__name__}")


def diffuse(u: Any, steps: int = 1, rate: float = 0.2) -> None:
    """Takes explicit steps of the heat equation on a 2-D array, in place. Its edges are fixed."""
    with _current_stream(u) as stream:
        _kernels.diffuse(_shared(u, "u"), steps, rate, stream)


def row_sums(u: Any, out: Any) -> None:
    """Sets out[i] to the sum of the row u[i]. The two must not share memory."""
    with _current_stream(u) as stream:
        _kernels.row_sums(_shared(u, "u"), _shared(out, "out"), stream)
