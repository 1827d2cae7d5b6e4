"""The workloads. Each module here has a function rows()."""

import importlib
import pkgutil

from ..model import Row


def every_row() -> list[Row]:
    names = sorted(found.name for found in pkgutil.iter_modules(__path__))
    return [row for name in names for row in importlib.import_module(f".{name}", __name__).rows()]
