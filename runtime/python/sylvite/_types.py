"""The types that the signatures share."""

from collections.abc import Sequence
from typing import Any, Literal, Protocol, TypeVar


class _Array(Protocol):
    """A NumPy array or a PyTorch tensor, described without importing either."""

    @property
    def ndim(self) -> int: ...
    def __getitem__(self, key: Any, /) -> Any: ...


_ArrayT = TypeVar("_ArrayT", bound=_Array)
_Ints = int | Sequence[int]
_Device = Literal["cpu", "vulkan"]
_DType = Any  # NumPy's, ml_dtypes' or PyTorch's.
