"""Normalise a table of embeddings and round it to bf16, block by block on a Dask cluster.

Sylvite's functions pickle by name, so a worker needs only the package. To use other machines, give
Client the address of their scheduler.
"""

# mypy: disable-error-code="no-untyped-call"

import ml_dtypes
import numpy as np
from dask.array.core import from_array
from distributed import Client, LocalCluster

import sylvite


def main() -> None:
    table = np.random.default_rng(0).standard_normal((8192, 384), dtype=np.float32)
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        client.run(sylvite.set_num_threads, 1)  # Dask already keeps every core busy.
        blocks = from_array(table, chunks=(1024, -1))
        unit = blocks.map_blocks(sylvite.normalize, axis=-1, dtype=np.float32)
        result = unit.map_blocks(sylvite.to_bf16, dtype=ml_dtypes.bfloat16).compute()

    same = np.array_equal(result, sylvite.to_bf16(sylvite.normalize(table, axis=-1)))
    print(f"{result.shape} {result.dtype}, the same bits as one process gives: {same}")


if __name__ == "__main__":
    main()
