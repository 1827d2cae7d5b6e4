"""Libraries of users' own operations."""

import ctypes
import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sylvite import _functions, _native


class _Function(functools.partial[Any]):
    """A library's function, which another process finds again by the library's path."""

    _library: "Library"
    __name__: str

    def __reduce__(self) -> tuple[Any, ...]:
        return getattr, (self._library, self.__name__)

    def __repr__(self) -> str:
        return f"<function {self.__name__} of {self._library!r}>"


class Library:
    """What `load` returns. Each operation is an attribute."""

    _path: Path

    def __init__(self, path: Path, address: int) -> None:
        self._path = path
        for name, function in _functions.Functions(address, path.name.split(".")[0]).listed.items():
            attribute = _Function(function)
            functools.update_wrapper(attribute, function)
            attribute._library = self
            setattr(self, name, attribute)

    def __getattr__(self, name: str) -> Callable[..., Any]:
        known = ", ".join(each for each in vars(self) if not each.startswith("_"))
        raise AttributeError(f"the library has no operation {name!r}; it has {known or 'none'}")

    def __reduce__(self) -> tuple[Any, ...]:
        return load, (self._path,)

    def __repr__(self) -> str:
        return f"sylvite.load({str(self._path)!r})"


def load(path: str | os.PathLike[str]) -> Library:
    """Open a shared library that CMake's ``sylvite_add_operations`` has built.

    Its attributes are functions that behave like Sylvite's own, on the same threads and devices.
    It stays loaded until the process ends. Opening a library runs its code, so trust it.

    Raises:
        OSError: The file is missing, or is no shared library for this machine.
        ValueError: It holds no operations.
        RuntimeError: Another release of Sylvite built it, in a form that this one cannot run.
    """
    # Absolute, or the system would look for it among its own libraries.
    file = Path(os.fsdecode(path)).resolve()
    with file.open("rb") as opened:
        if opened.read(7) == b"!<arch>":
            raise OSError(f"{file} is a static library, but must be a shared one")
    return _load(file)


@functools.cache
def _load(file: Path) -> Library:
    try:
        shared = ctypes.CDLL(str(file))
    except OSError as error:
        raise OSError(f"{file} cannot be loaded as a shared library: {error}") from None
    try:
        layout = ctypes.c_uint32.in_dll(shared, "sylvitek_library")  # The struct's first field.
    except ValueError:
        raise ValueError(
            f"{file} holds no Sylvite operations: it must be built by sylvite_add_operations"
        ) from None
    if layout.value != _native.layout:
        raise RuntimeError(
            f"{file} has layout {layout.value}, but Sylvite {_native.version} runs layout "
            f"{_native.layout}: build it again with this release"
        )
    return Library(file, ctypes.addressof(layout))
