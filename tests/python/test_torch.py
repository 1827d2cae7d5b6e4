"""PyTorch tensors as arguments, and sylvite.torch."""

import subprocess
import sys
from functools import partial

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from layouts import FLOATS, as_torch, random_floats

import sylvite

OPERATIONS = [
    partial(sylvite.shuffle, groups=2),
    partial(sylvite.sqsum, window=(2, 2)),
    partial(sylvite.normalize, axis=1),
    partial(sylvite.lrn, size=3),
    partial(sylvite.pow, y=3),
    lambda x: sylvite.pow(2, x),
]


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_a_tensor_gives_a_tensor_with_the_bits_of_an_array(dtype):
    rng = np.random.default_rng(3)
    for run in OPERATIONS:
        x = random_floats(rng, (3, 6, 5, 7), dtype, reverse=False)
        result, expected = run(as_torch(x)), as_torch(run(x))
        assert type(result) is torch.Tensor and result.stride() == expected.stride()
        assert result.dtype == expected.dtype and torch.equal(result, expected)


def test_bf16_and_broadcasting_keep_channels_last():
    x = torch.rand(2, 6, 3, 5).contiguous(memory_format=torch.channels_last)
    narrow = sylvite.to_bf16(x)
    assert torch.equal(narrow, x.bfloat16()) and narrow.stride() == x.stride()
    assert torch.equal(sylvite.from_bf16(narrow), narrow.float())
    powers = sylvite.pow(x[0, :, :1, :1], x)
    assert powers.stride() == x.stride()
    torch.testing.assert_close(powers, x[0, :, :1, :1] ** x)


@pytest.mark.parametrize("dtype", [torch.bool, torch.int8, torch.float8_e5m2, torch.complex64])
def test_shuffle_takes_any_type(dtype):
    x = torch.tensor([[0, 1, 0, 0, 3, 4]]).to(dtype)
    result = sylvite.shuffle(x, groups=2)
    assert result.dtype == dtype and result.tolist() == x[:, [0, 3, 1, 4, 2, 5]].tolist()


def test_empty_and_rank_zero_tensors():
    assert sylvite.shuffle(torch.ones(0, 9, 4, 4), groups=3).shape == (0, 9, 4, 4)
    assert torch.equal(sylvite.pow(torch.tensor(3.0), 2), torch.tensor(9.0))


def test_out_may_be_a_slice_and_of_the_other_kind():
    memory = torch.zeros(3, 4)
    assert sylvite.pow(np.full(2, 3, np.float32), 2, out=memory[1, 1::2]).tolist() == [9, 9]
    assert memory.flatten().nonzero().flatten().tolist() == [5, 7]


def test_lazy_negation_and_conjugation_are_honoured():
    conjugate = torch.tensor([[1 + 2j, 3 + 4j]]).conj()
    assert sylvite.pow(conjugate.imag, 3).tolist() == [[-8, -64]]
    assert sylvite.shuffle(conjugate, groups=1).tolist() == [[1 - 2j, 3 - 4j]]
    with pytest.raises(ValueError, match="out is a lazily"):
        sylvite.pow(torch.ones(1, 2), 3, out=conjugate.imag)


def test_gradients_are_never_dropped_or_corrupted_silently():
    weight = torch.nn.Parameter(torch.full((4,), 2.0))
    with pytest.raises(ValueError, match="x requires grad"):
        sylvite.to_bf16(weight)
    with torch.no_grad():
        assert sylvite.to_bf16(weight).tolist() == [2] * 4
    saved = torch.full((4,), 3.0)
    loss = (weight * saved).sum()
    sylvite.pow(saved, 2, out=saved)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
    with torch.inference_mode():
        x = torch.full((4,), 3.0)
        assert sylvite.pow(x, 2, out=x).tolist() == [9] * 4


def test_tensors_that_are_not_plain_memory_are_refused():
    for x in (torch.eye(2).to_sparse(), torch.ones(2, 2, device="meta")):
        with pytest.raises((TypeError, ValueError), match=r"^x .* on the CPU"):
            sylvite.pow(x, 2)
    with pytest.raises(ValueError, match="out "):
        sylvite.pow(torch.ones(2, 2), 2, out=torch.zeros(2).expand(2, 2))


def test_a_pytorch_without_the_exchange_table_uses_capsules():
    script = """if True:
        import torch, sylvite
        torch.Tensor.__dlpack_c_exchange_api__ = None
        print(sylvite.pow(torch.arange(8.0).reshape(2, 4).T[1::2], 2).tolist())
    """
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output == "[[1.0, 25.0], [9.0, 49.0]]\n"


@pytest.mark.parametrize(
    "options", [{"groups": 2}, {"group_size": 2, "backward": True}, {"axis": -1, "groups": 2}]
)
def test_shuffle_passes_gradcheck(options):
    x = torch.randn(2, 6, 6, dtype=torch.float64, requires_grad=True)
    shuffle = partial(sylvite.torch.shuffle, **options)
    assert torch.autograd.gradcheck(shuffle, x, check_forward_ad=True)
    assert torch.autograd.gradgradcheck(shuffle, x, fast_mode=True)


def test_the_module_and_the_transforms_match_pytorch():
    x = torch.randn(3, 2, 6, 4, requires_grad=True)
    ours, theirs = sylvite.torch.ChannelShuffle(2), partial(F.channel_shuffle, groups=2)
    assert repr(ours) == "ChannelShuffle(groups=2)"
    batched = torch.vmap(ours, in_dims=3)(x.permute(1, 2, 3, 0))
    assert torch.equal(batched, torch.stack([theirs(sample) for sample in x]))
    jacobian = torch.autograd.functional.jacobian(theirs, x[0])
    assert torch.equal(torch.func.jacrev(ours)(x[0]), jacobian)
