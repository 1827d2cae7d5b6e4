"""The workloads. Each module here has a function rows()."""

import importlib
import pkgutil

from .. import default_rows
from ..model import Row


def every_row() -> list[Row]:
    names = sorted(found.name for found in pkgutil.iter_modules(__path__))
    own = [row for name in names for row in importlib.import_module(f".{name}", __name__).rows()]
    covered = {row.name.split("/")[0] for row in own} | {"to_bf16", "from_bf16"}  # As "bf16".
    return [*own, *default_rows.rows(covered)]
