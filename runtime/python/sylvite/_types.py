"""The types that the signatures share."""

from typing import Any, Protocol, TypeVar


class _Array(Protocol):
    """A NumPy array or a PyTorch tensor, described without importing either."""

    @property
    def ndim(self) -> int: ...
    def __getitem__(self, key: Any, /) -> Any: ...


_ArrayT = TypeVar("_ArrayT", bound=_Array)
