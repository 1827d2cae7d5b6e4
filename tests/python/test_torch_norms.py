"""The norms of sylvite.torch and their gradients, against PyTorch's autograd."""

import copy
import inspect
import os
import subprocess
import sys

import pytest
import torch
import torch.nn.functional as F
from manual import ROOT

import sylvite.torch as ours


def leaf(*shape, dtype=torch.float64):
    return torch.randn(shape, dtype=torch.float64).to(dtype).requires_grad_()


def gradients(function, inputs):
    """The results, then the inputs' gradients under a fixed weighting of the results."""
    results = function(*inputs)
    results = results if isinstance(results, tuple) else (results,)
    given = [torch.arange(r.numel()).reshape(r.shape).double().sin().to(r.dtype) for r in results]
    return [*results, *torch.autograd.grad(results, inputs, given)]


def rms(x, weight=None, rank=1):
    return F.rms_norm(x, x.shape[-rank:], weight, 1e-6)


X = (2, 6, 5)
CASES = {
    "normalize": (lambda x: ours.normalize(x, axis=1), F.normalize, [X]),
    "normalize, below eps": (
        lambda x: ours.normalize(x, axis=1, eps=2.5, scale=3),
        lambda x: 3 * F.normalize(x, eps=2.5),
        [X],
    ),
    "normalize, a learned vector": (
        lambda x, s: ours.normalize(x, axis=(1, 2), eps=0.5, eps_mode="add", scale=s),
        lambda x, s: x * (x.square().sum((1, 2), True) + 0.5).rsqrt() * s[:, None],
        [X, (6,)],
    ),
    "normalize, a learned number": (
        lambda x, s: ours.normalize(x, axis=-1, scale=s),
        lambda x, s: F.normalize(x, dim=-1) * s,
        [X, ()],
    ),
    "lrn": (
        lambda x: ours.lrn(x, 4, alpha=2, beta=0.6, k=2, lead=2),
        lambda x: F.local_response_norm(x, 4, 2, 0.6, 2),
        [X],
    ),
    "rms_norm": (ours.rms_norm, rms, [X]),
    "rms_norm, an offset weight": (
        lambda x, w: ours.rms_norm(x, w, axis=(1, 2), weight_offset=1),
        lambda x, w: rms(x, w + 1, 2),
        [X, (6, 5)],
    ),
    "add_rms_norm": (ours.add_rms_norm, lambda x, r, w: (rms(x + r, w), x + r), [X, X, (5,)]),
    "add_rms_norm, one result used": (
        lambda x, r: ours.add_rms_norm(x, r)[0],
        lambda x, r: rms(x + r),
        [X, X],
    ),
}


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32, torch.bfloat16])
@pytest.mark.parametrize(("function", "reference", "shapes"), CASES.values(), ids=CASES)
def test_gradients(function, reference, shapes, dtype):
    torch.manual_seed(0)
    inputs = [leaf(*shape, dtype=dtype) for shape in shapes]
    wide = [tensor.detach().double().requires_grad_() for tensor in inputs]
    for found, wanted in zip(gradients(function, inputs), gradients(reference, wide), strict=True):
        assert found.dtype == dtype
        bound = 40 * torch.finfo(dtype).eps if dtype != torch.bfloat16 else 2**-6
        assert (found - wanted).abs().max() <= bound * wanted.abs().max()


class Everything(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = ours.RMSNorm([6, 5])
        self.scale = torch.nn.Parameter(torch.rand(6))
        self.weight = torch.nn.Parameter(torch.rand(5))

    def forward(self, x):
        y = ours.lrn(ours.normalize(self.norm(x), axis=1, scale=self.scale), 3, alpha=1.0)
        y, total = ours.add_rms_norm(y, x, self.weight, dtype=torch.float64)
        return y + ours.rms_norm(total)


def test_compiled_and_exported_models_give_the_same_gradients():
    model = Everything()
    torch.compiler.reset()
    compiled = torch.compile(model, fullgraph=True, dynamic=True, backend="aot_eager")
    batch = {"x": {0: torch.export.Dim("batch")}}
    exported = torch.export.export(model, (torch.randn(X),), dynamic_shapes=batch).module()
    x = leaf(3, 6, 5, dtype=torch.float32)

    def of(module):
        parameters = [parameter for _, parameter in sorted(module.named_parameters())]
        return gradients(lambda x, *_: module(x), [x, *parameters])

    for traced in (compiled, exported):
        torch.testing.assert_close(of(traced), of(model))


def test_per_sample_gradients():
    x, weight = torch.randn(X), torch.randn(5)

    def of(norm):
        loss = torch.func.grad(lambda weight, x: norm(x, weight).sin().sum())
        return torch.vmap(loss, in_dims=(None, 0))(weight, x)

    torch.testing.assert_close(of(ours.rms_norm), of(rms))


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32, torch.bfloat16])
@pytest.mark.parametrize("options", [{}, {"eps": 1e-3}, {"elementwise_affine": False}])
def test_the_module_stands_in_for_pytorchs(options, dtype):
    theirs = torch.nn.RMSNorm([6, 5], dtype=dtype, **options)
    for parameter in theirs.parameters():
        torch.nn.init.normal_(parameter)
    module = copy.deepcopy(ours.RMSNorm([6, 5], dtype=dtype, **options))
    module.load_state_dict(theirs.state_dict())
    assert repr(module) == repr(theirs)
    assert inspect.signature(ours.RMSNorm) == inspect.signature(torch.nn.RMSNorm)
    for size in (1, 3e-4, 1e-8):  # The last two are where eps matters.
        x = torch.randn(X, dtype=dtype) * size
        torch.testing.assert_close(module(x), theirs(x))
    with pytest.raises(RuntimeError, match=r"must end in \(6, 5\)"):
        module(x.mT)


@pytest.mark.skipif(
    "SYLVITE_TEST_MODELS" not in os.environ, reason="set SYLVITE_TEST_MODELS to download a model"
)
def test_the_example_swaps_the_norms_of_a_language_model():
    pytest.importorskip("transformers")
    example = ROOT / "apps/examples/swap_norms.py"
    assert "61 norms" in subprocess.check_output([sys.executable, example, "--rounds=1"], text=True)
