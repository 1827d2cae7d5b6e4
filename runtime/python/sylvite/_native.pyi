# The compiled module. __init__.py gives its functions their signatures.
from collections.abc import Callable
from typing import Any

version: str
info: Callable[[], Any]
set_num_threads: Callable[[int | None], None]
shuffle: Callable[..., Any]
sqsum: Callable[..., Any]
normalize: Callable[..., Any]
lrn: Callable[..., Any]
pow: Callable[..., Any]
powr: Callable[..., Any]
pown: Callable[..., Any]
rootn: Callable[..., Any]
to_bf16: Callable[..., Any]
from_bf16: Callable[..., Any]
coo_sort: Callable[..., None]
coo_coalesce: Callable[..., int]
coo_is_sorted: Callable[..., bool]
coo_row_pointers: Callable[..., Any]
