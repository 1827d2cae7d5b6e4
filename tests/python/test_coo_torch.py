import numpy as np
import pytest
import torch
from torch.fx.experimental.proxy_tensor import make_fx
from torch.jit._trace import trace as jit_trace

import sylvite
import sylvite.torch


def sparse(indices, values, shape):
    return torch.sparse_coo_tensor(indices, values, shape, check_invariants=True)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.int64, torch.bool])
@pytest.mark.parametrize(("rank", "dense"), [(0, (2,)), (1, (16,)), (2, ()), (3, (2, 3))])
@pytest.mark.parametrize("count", [0, 50])
def test_torch_coalesce_matches_pytorch(dtype, rank, dense, count):
    rng = np.random.default_rng(18)
    indices = torch.from_numpy(rng.integers(0, 6, (rank, count)))
    values = torch.from_numpy(rng.integers(0, 3, (count, *dense))).to(dtype)
    t = sparse(indices.clone(), values.clone(), (6,) * rank + dense)
    found, expected = sylvite.torch.coalesce(t), t.coalesce()
    assert found.is_coalesced() and found.shape == t.shape and found.indices().is_contiguous()
    assert torch.equal(found.indices(), expected.indices())
    assert torch.equal(found.values(), expected.values())
    assert torch.equal(t._indices(), indices) and torch.equal(t._values(), values)
    assert sylvite.torch.coalesce(found) is found


def test_torch_coalesce_has_pytorchs_gradient():
    gradients = []
    for coalesce in (sylvite.torch.coalesce, torch.Tensor.coalesce):
        values = torch.tensor([1.0, 2.0, 3.0], requires_grad=True)
        coalesce(sparse([[2, 0, 2]], values, (3,))).values().square().sum().backward()
        gradients.append(values.grad.tolist())
    assert gradients == [[8, 4, 8]] * 2


@pytest.mark.filterwarnings("ignore")
def test_tracers_and_dense_tensors_are_refused():
    keys = torch.tensor([[1, 0], [0, 0]])
    for function in (
        sylvite.coo_argsort,
        sylvite.coo_unique,
        lambda i: sylvite.coo_to_csr(i, None, (2, 2))[1],
        lambda i: sylvite.coo_coalesce(i, None, copy=True)[0],
        lambda i: sylvite.torch.coalesce(sparse(i, torch.ones(2), (2, 2))).to_dense(),
    ):
        for trace in (lambda f: make_fx(f)(keys), lambda f: jit_trace(f, keys)):
            with pytest.raises(RuntimeError, match="tracer"):
                trace(lambda i: function(i))  # noqa: B023
    with pytest.raises(TypeError, match="sparse_coo"):
        sylvite.torch.coalesce(keys)
