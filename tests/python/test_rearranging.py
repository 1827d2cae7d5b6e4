"""concat_shuffle and the pixel shuffles, beside NumPy and PyTorch."""

import numpy as np
import pytest
from layouts import BF16, assert_same_bits, random_shape, scattered
from optional import F, torch

import sylvite

each_type = pytest.mark.parametrize("dtype", ["u1", BF16, ">i4", "f8", "c16", "M8[s]"], ids=str)
X = np.arange(48, dtype=np.float32).reshape(1, 4, 2, 6)


@pytest.fixture
def rng():
    return np.random.default_rng(15)


def any_bits(rng, shape, dtype):
    raw = rng.integers(0, 256, (*shape, np.dtype(dtype).itemsize), np.uint8)
    return scattered(rng, raw.view(dtype)[..., 0])


@each_type
def test_concat_shuffle_is_a_concatenation_and_a_transpose(rng, dtype):
    for _ in range(40):
        shape = list(random_shape(rng))
        axis = int(rng.integers(len(shape)))
        groups, size = map(int, rng.integers(1, 9, 2))
        shape[axis] = groups * size
        whole = any_bits(rng, shape, dtype)
        cuts = np.sort(rng.integers(0, groups * size + 1, rng.integers(4)))
        parts = [scattered(rng, part) for part in np.split(whole, cuts, axis)]
        split = whole.reshape(*shape[:axis], groups, size, *shape[axis + 1 :])
        expected = split.swapaxes(axis, axis + 1).reshape(shape)
        assert_same_bits(sylvite.concat_shuffle(parts, axis=axis, groups=groups), expected)
        halves = tuple(np.split(whole, groups, axis))
        assert_same_bits(sylvite.concat_shuffle(halves, axis=axis - len(shape)), expected)


@each_type
def test_pixels_move_as_in_pytorch(rng, dtype):
    for _ in range(25):
        factor = int(rng.integers(1, 5))
        *outer, channels, height, width = random_shape(rng, 3, 5, longest=5)
        x = any_bits(rng, (*outer, channels * factor**2, height, width), dtype)
        places = F.pixel_shuffle(torch.arange(x.size).reshape(x.shape), factor).numpy()
        expected = x.ravel()[places]
        assert_same_bits(sylvite.pixel_shuffle(x, factor), expected)
        assert_same_bits(sylvite.pixel_unshuffle(scattered(rng, expected), factor), x)


@pytest.mark.parametrize("order", ["contiguous_format", "channels_last"])
def test_tensors_keep_their_kind_and_order(order):
    order = getattr(torch, order)
    x, y = (torch.randn(2, 36, 6, 12).bfloat16().to(memory_format=order) for _ in range(2))
    for ours, theirs in [
        (sylvite.concat_shuffle([x, y]), F.channel_shuffle(torch.cat([x, y], 1), 2)),
        (
            sylvite.concat_shuffle([x[:, :4], y], groups=4),
            F.channel_shuffle(torch.cat([x[:, :4], y], 1), 4),
        ),
        (sylvite.pixel_shuffle(x, 3), F.pixel_shuffle(x, 3)),
        (sylvite.pixel_unshuffle(x, 2), F.pixel_unshuffle(x, 2)),
    ]:
        assert torch.equal(ours, theirs) and ours.is_contiguous(memory_format=order)


def test_out_is_written_and_returned():
    out = np.zeros((1, 8, 2, 6), np.float32, order="F")
    assert sylvite.concat_shuffle([X, -X], out=out) is out
    assert (out[:, ::2] == X).all() and (out[:, 1::2] == -X).all()
    assert sylvite.concat_shuffle([X[:0], X[:0]]).shape == (0, 8, 2, 6)
    assert sylvite.pixel_unshuffle(X[:, :0], 2).shape == (1, 0, 1, 3)


@pytest.mark.parametrize(
    ("tensors", "options", "error", "words"),
    [
        ([], {}, ValueError, "at least one"),
        (X, {}, TypeError, "tensors is a ndarray"),
        ([X, None], {}, TypeError, r"tensors\[1\]"),
        ([X, X.astype("i4")], {}, TypeError, r"tensors\[1\] has type"),
        ([X.astype("M8[s]"), X.astype("M8[ms]")], {}, TypeError, r"tensors\[1\] has type"),
        ([X, X[..., 1:]], {}, ValueError, r"tensors\[1\] has shape"),
        ([X, X], {"groups": 0}, ValueError, "groups is 0"),
        ([X, X], {"groups": 3}, ValueError, "groups is 3"),
        ([X, X], {"axis": 4}, ValueError, "axis is 4"),
        ([X, X, X], {}, ValueError, "out has shape"),
    ],
)
def test_bad_parts_are_refused_and_out_is_untouched(tensors, options, error, words):
    out = np.zeros((1, 8, 2, 6), np.float32)
    with pytest.raises(error, match=words):
        sylvite.concat_shuffle(tensors, out=out, **options)
    assert not out.any()


@pytest.mark.parametrize("move", [sylvite.pixel_shuffle, sylvite.pixel_unshuffle])
def test_bad_factors_and_overlaps_are_refused(move):
    for factor in (0, -2, 3, 2**40, 2**70):
        with pytest.raises(ValueError, match="factor is"):
            move(X, factor)
    with pytest.raises(ValueError, match="at least 3 axes"):
        move(X[0, 0], 2)
    x = X.copy()
    with pytest.raises(ValueError, match="overlap"):
        move(x, 1, out=x)
