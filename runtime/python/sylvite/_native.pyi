# The compiled module. The Python modules give its functions their signatures.
from collections.abc import Callable
from typing import Any

version: str
info: Callable[[], Any]
set_num_threads: Callable[[int | None], None]
as_ndarray: Callable[[Any], Any]
is_torch_tracing: Callable[[], bool]
layout: int
operations: Callable[[int | None], list[tuple[Any, ...]]]
concat_shuffle: Callable[..., Any]
coo_array: Callable[..., Any]
coo_sort: Callable[..., None]
coo_coalesce: Callable[..., int]
coo_is_sorted: Callable[..., bool]
coo_row_pointers: Callable[..., None]
coo_argsort: Callable[..., None]
coo_unique: Callable[..., int]
coo_to_csr: Callable[..., int]
vulkan_devices: Callable[[], list[tuple[str, int, int, int]]]
vulkan_set_device: Callable[[int], None]
vulkan_save_pipeline_cache: Callable[[], bytes]
vulkan_restore_pipeline_cache: Callable[[bytes], bool]
vulkan_allocate: Callable[[int], object]
vulkan_write: Callable[[object, int, Any], None]
vulkan_read: Callable[[object, int, Any], None]
vulkan_create_batch: Callable[[], object]
vulkan_record_into: Callable[[object | None], None]
vulkan_run_batches: Callable[[list[object]], None]
