"""Thin a point cloud to one point for each voxel, with the mean of that voxel's features.

    python voxelize.py [CLOUD.npy] [--voxel 0.05] [-o OUT.npy]

A cloud is a float array with a row for each point: x, y, z, then any other features. Without a
file, this scans a coloured sphere.
"""

import argparse
from typing import Any

import numpy as np
from numpy.typing import NDArray

import sylvite

Array = NDArray[Any]


def voxels_of(cloud: Array, size: float) -> Array:
    """The cell of each point, in a grid without bounds."""
    cells = np.floor(cloud[:, :3].astype(np.float64) / size)
    if not np.all(np.abs(cells) < 2**31):
        raise ValueError("a point is not finite, or lies over 2**31 voxels from the origin")
    return np.asarray(cells, np.int32)


def voxelize(cloud: Array, size: float) -> tuple[Array, Array]:
    """The occupied voxels in order, and the mean of the points in each."""
    return sylvite.coo_coalesce(voxels_of(cloud, size), cloud, reduce="mean", copy=True)


def scan_sphere(points: int) -> Array:
    directions = np.random.default_rng(0).standard_normal((points, 3), dtype=np.float32)
    positions = sylvite.normalize(directions, axis=1)
    return np.hstack([positions, (positions + 1) / 2])


def main() -> None:
    parser = argparse.ArgumentParser(description="Averages the points in each voxel.")
    parser.add_argument("cloud", nargs="?", help="a .npy of shape (points, 3 or more)")
    parser.add_argument("--voxel", type=float, default=0.05, help="the length of a voxel's edge")
    parser.add_argument("-o", "--out", help="a .npy for the means")
    arguments = parser.parse_args()
    if not arguments.voxel > 0:
        parser.error("--voxel must be positive")
    try:
        cloud = np.load(arguments.cloud) if arguments.cloud else scan_sphere(500_000)
        if cloud.ndim != 2 or cloud.shape[1] < 3 or len(cloud) == 0:
            raise ValueError(f"the cloud has shape {cloud.shape}, but needs rows of x, y and z")
        voxels, means = voxelize(cloud, arguments.voxel)
        if arguments.out:
            np.save(arguments.out, means)
    except (OSError, TypeError, ValueError) as error:
        parser.error(str(error))

    # The inverse takes a voxel's result, such as a network's label, back to its points.
    _, inverse, counts = sylvite.coo_unique(
        voxels_of(cloud, arguments.voxel), return_inverse=True, return_counts=True
    )
    moved = np.linalg.norm(cloud[:, :3] - means[inverse, :3], axis=1)
    print(f"{len(cloud)} points in {len(voxels)} voxels, of which the fullest has {counts.max()}")
    print(f"no point is further than {moved.max():.3g} from its voxel's mean")


if __name__ == "__main__":
    main()
