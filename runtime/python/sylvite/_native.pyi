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
vulkan_devices: Callable[[], list[tuple[str, int, int, int]]]
vulkan_set_device: Callable[[int], None]
vulkan_allocate: Callable[[int], object]
vulkan_write: Callable[[object, int, Any], None]
vulkan_read: Callable[[object, int, Any], None]
vulkan_in_batch: Callable[[], bool]
vulkan_begin_batch: Callable[[], None]
vulkan_end_batch: Callable[[bool], None]
