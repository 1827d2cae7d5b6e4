"""The gradients, beside PyTorch's backward pass over a graph that it keeps."""

import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from .. import data, operations, peers
from ..data import Array, Shape
from ..model import Contender, Row, Runner, Setup, Target, Work
from . import lrn, normalize, rms_norm

TARGETS = [Target("PyTorch", 2)]


def _torch(forward: Callable[..., Any], grad: Array, *inputs: Array) -> Contender:
    """`forward` takes torch.nn.functional, then the inputs. Its result is the first gradient."""

    def prepare(_: Setup) -> Runner:
        torch = peers.module("torch")
        leaves = [peers.to_torch(array).requires_grad_() for array in inputs]
        result, given = forward(torch.nn.functional, *leaves), peers.to_torch(grad)
        return peers.torch_allocating(
            lambda: torch.autograd.grad(result, leaves, given, retain_graph=True)[0]
        )

    return prepare


def _work(
    arrays: Sequence[Array],
    kind: str,
    sylvite: Contender,
    torch: Contender,
    reference: Callable[[Array, Array], Array],
) -> Work:
    """Errors are relative to the largest element, since a gradient's terms cancel."""
    grad, x, out = arrays
    chosen = data.sampled_indices(x)
    expected = reference(grad[chosen].astype(float), x[chosen].astype(float))
    largest = np.abs(expected).max()
    tolerance = 4e-6 + data.ROUNDING[kind]
    return Work(
        elements=x.size,
        bytes_moved=3 * x.nbytes,
        sylvite=sylvite,
        peers={"PyTorch": torch},
        error=lambda got: float(np.abs(got[chosen].astype(float) - expected).max() / largest),
        tolerance=tolerance,
        peer_tolerance=16 * tolerance,
        out=out,
    )


def _arrays(shape: Shape, layout: str, kind: str) -> tuple[Array, Array, Array]:
    grad, x = (data.random(shape, data.DTYPES[kind], layout, seed) for seed in (1, 0))
    return grad, x, data.like(x)


def _of_rms_norm(shape: Shape, kind: str) -> Work:
    grad, x, out = arrays = _arrays(shape, "last", kind)
    weight = data.random(shape[1:], x.dtype, seed=2)
    grad_weight, eps = data.like(weight), rms_norm.EPS

    def reference(g: Array, wide: Array) -> Array:
        factor = 1 / np.sqrt(np.mean(wide**2, 1, keepdims=True) + eps)
        g = g * weight.astype(float)
        return np.asarray(factor * (g - wide * factor**2 * np.mean(g * wide, 1, keepdims=True)))

    def torch_forward(functional: Any, tensor: Any, factors: Any) -> Any:
        return functional.rms_norm(tensor, shape[1:], factors, eps)

    sylvite = operations.contender("rms_norm_backward", grad, x, weight, out, grad_weight, eps=eps)
    work = _work(arrays, kind, sylvite, _torch(torch_forward, grad, x, weight), reference)

    columns = slice(None, None, 61)
    squares = np.array([np.mean(np.square(row, dtype=float)) for row in x])
    terms = grad[:, columns].astype(float) * x[:, columns].astype(float)
    terms /= np.sqrt(squares + eps)[:, None]
    largest = max(np.abs(terms).max(), np.abs(terms.sum(0)).max())

    def error(grad_x: Array) -> float:
        """Only Sylvite writes grad_weight."""
        of_weight = np.abs(grad_weight[columns].astype(float) - terms.sum(0)).max() / largest
        return float(np.maximum(work.error(grad_x), of_weight))

    return dataclasses.replace(work, error=error)


def _of_normalize(shape: Shape, layout: str, kind: str) -> Work:
    grad, x, _ = arrays = _arrays(shape, layout, kind)

    def reference(g: Array, wide: Array) -> Array:
        squares = np.sum(wide**2, 1, keepdims=True)
        return np.asarray((g - wide * np.sum(g * wide, 1, keepdims=True) / squares) / squares**0.5)

    torch = _torch(lambda functional, tensor: functional.normalize(tensor), grad, x)
    return _work(
        arrays, kind, operations.contender("normalize_backward", *arrays), torch, reference
    )


def _of_lrn(shape: Shape, layout: str) -> Work:
    grad, x, _ = arrays = _arrays(shape, layout, "f32")
    x *= 50
    size, beta = 5, 0.75

    def reference(g: Array, wide: Array) -> Array:
        sums = functools.partial(data.window_sums, axis=1, window=size, stride=1, lead=size // 2)
        base = lrn.K + lrn.ALPHA / size * sums(wide**2)
        pull = 2 * beta * lrn.ALPHA / size * sums(g * wide * base ** (-beta - 1))
        return np.asarray(g * base**-beta - wide * pull)

    def torch_forward(functional: Any, tensor: Any) -> Any:
        return functional.local_response_norm(tensor, size, lrn.ALPHA, beta, lrn.K)

    options = {"size": size, "alpha": lrn.ALPHA, "beta": beta, "k": lrn.K}
    sylvite = operations.contender("lrn_backward", *arrays, **options)
    return _work(arrays, "f32", sylvite, _torch(torch_forward, grad, x), reference)


def rows() -> Iterator[Row]:
    for matrix, kind in itertools.product(rms_norm.SHAPES, rms_norm.KINDS):
        name = f"rms_norm_backward/{data.shape_name(matrix)}/{kind}"
        yield Row(name, functools.partial(_of_rms_norm, matrix, kind), TARGETS)
    for (shape, layout), kind in itertools.product(normalize.CASES, rms_norm.KINDS):
        name = f"normalize_backward/{data.shape_name(shape)}/{layout}/{kind}"
        yield Row(name, functools.partial(_of_normalize, shape, layout, kind), TARGETS)
    for n, layout in itertools.product([1, 64], ["nchw", "nhwc"]):
        name = f"lrn_backward/{n}x96x55x55/{layout}/f32"
        yield Row(name, functools.partial(_of_lrn, (n, 96, 55, 55), layout), TARGETS)
