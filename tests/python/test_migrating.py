"""Evaluates the calls in the tables of docs/migrating.md, beside the other library itself.

A row of PyTorch's table is evaluated on both sides, so a new one needs at most a variable here. Any
other row needs a generator of cases, each with the row's variables and the expected result.
"""

import itertools

import ncnn
import numpy as np
import onednn
import pytest
from layouts import BF16
from manual import code_spans, table_rows
from optional import F, torch

import sylvite

CASES = {}
SECTIONS = ["oneDNN and mkl-dnn", "ncnn", "OpenCL"]
LRN_SIZES = range(1, 9)


def row(section, beginning):
    def remember(cases):
        CASES[section, beginning] = cases
        return cases

    return remember


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def evaluate(call, variables):
    return eval(call, {**vars(sylvite), "torch": torch, "F": F, **variables})


@pytest.mark.parametrize(
    ("section", "there", "here"),
    [
        (title.split()[0], *cells)
        for title in SECTIONS
        for cells in table_rows("migrating.md", title)
    ],
)
def test_a_row_gives_what_the_other_library_gives(tmp_path, section, there, here):
    found = [key for key in CASES if key[0] == section and there.startswith(key[1])]
    assert found, "this row has no cases"
    for variables, *results in CASES[max(found, key=lambda key: len(key[1]))](there, tmp_path):
        for call, expected in zip(code_spans(here), results, strict=True):
            result = evaluate(call, variables)
            assert result.dtype == expected.dtype
            np.testing.assert_allclose(result.astype(float), expected.astype(float), rtol=2e-5)


@pytest.mark.parametrize(("there", "here"), table_rows("migrating.md", "PyTorch"))
def test_a_row_gives_what_pytorch_gives(there, here):
    x, y = torch.from_numpy(normal(2, 2, 12, 3, 5))
    for n in LRN_SIZES:
        variables = {"x": x.abs(), "y": y, "half": x.bfloat16(), "g": 3, "d": n % 4, "e": n / 4}
        variables |= {"image": torch.from_numpy(normal(2, 12, 4, 6)), "r": 2}
        variables |= {"n": n, "alpha": 0.5, "beta": 0.6, "k": 2.0, "w": y[0, 0]}
        result, expected = (evaluate(code_spans(cell)[0], variables) for cell in (here, there))
        torch.testing.assert_close(result, expected, rtol=2e-5, atol=0)


@row("oneDNN", "Shuffle")
def onednn_shuffle(there, _):
    nchw = normal(6, 12, 6, 18)
    nhwc = normal(6, 6, 18, 12).transpose(0, 3, 1, 2)
    for x, axis, group_size in itertools.product([nchw, nhwc], range(4), [2, 3]):
        expected = onednn.shuffle(x, axis, group_size, backward="backward" in there)
        yield {"x": x, "axis": axis, "group_size": group_size}, expected


@row("oneDNN", "Shuffle in nChw16c")
def onednn_blocked_shuffle(*_):
    for channels, group_size in [(32, 2), (20, 4), (30, 3)]:
        x = normal(2, 2, 3, 5, 16)
        x[:, 1, ..., channels - 16 :] = 0
        expected = onednn.shuffle(x, 1, group_size, channels=channels)
        yield {"x": x, "C": channels, "group_size": group_size}, expected


@row("oneDNN", "LRN")
def onednn_lrn(there, _):
    algorithm = onednn.WITHIN_CHANNEL if "within" in there else onednn.ACROSS_CHANNELS
    nchw, nhwc = normal(2, 16, 9, 10), normal(2, 9, 10, 16).transpose(0, 3, 1, 2)
    for x, size, beta in itertools.product([nchw, nhwc], LRN_SIZES, [0.6, 0.75]):
        if "within" in there and x is nhwc and beta == 0.75 and size in (2, 4):
            continue  # The documented exception, whose kernel not every processor gets.
        variables = {"x": x, "local_size": size, "n": size if size % 2 else size - 1}
        expected = onednn.lrn(x, algorithm, size, 0.5, beta, 2)
        yield variables | {"alpha": 0.5, "beta": beta, "k": 2}, expected


@row("oneDNN", "`cvt_float_to_bfloat16`")
def onednn_to_bf16(*_):
    yield {"x": normal(999)}, onednn.convert(normal(999), BF16)


@row("oneDNN", "`add_floats")
def onednn_add(*_):
    x, y = normal(2, 999)
    yield {"x": x, "y": y}, onednn.convert(onednn.add(x, y, np.float32), BF16)


@row("oneDNN", "`cvt_bfloat16_to_float`")
def onednn_from_bf16(*_):
    x = normal(999).astype(BF16)
    yield {"x": x}, onednn.convert(x, np.float32)


def run_layer(tmp_path, kind, parameters, x, weights=None):
    settings = " ".join(f"{number}={value}" for number, value in parameters.items())
    (tmp_path / "net.param").write_text(
        f"7767517\n2 2\nInput input 0 1 x\n{kind} layer 1 1 x y {settings}\n"
    )
    (tmp_path / "net.bin").write_bytes(b"" if weights is None else weights.tobytes())
    with ncnn.Net() as net:
        net.opt.num_threads = 1
        net.opt.use_vulkan_compute = False
        net.opt.use_fp16_storage = net.opt.use_bf16_storage = False
        assert net.load_param(str(tmp_path / "net.param")) == 0
        assert net.load_model(str(tmp_path / "net.bin")) == 0
        with net.create_extractor() as extractor:
            extractor.input("x", ncnn.Mat(x).clone())
            status, y = extractor.extract("y")
            assert status == 0
            return np.array(y)


NCNN_INPUTS = [normal(6, 9, 11), normal(12, 8, 8), normal(48, 3, 10)]


@row("ncnn", "ShuffleChannel")
def ncnn_shuffle(_, folder):
    for x, group, reverse in itertools.product(NCNN_INPUTS, [2, 3], [0, 1]):
        expected = run_layer(folder, "ShuffleChannel", {0: group, 1: reverse}, x)
        yield {"x": x, "group": group, "reverse": reverse}, expected


@row("ncnn", "Normalize")
def ncnn_normalize(there, folder):
    across = {0: int("channel" not in there), 4: int("spatial" not in there)}
    modes = enumerate(["add", "max_norm", "max_sum"])
    for x, (number, mode), shared in itertools.product(NCNN_INPUTS, modes, [0, 1]):
        scale = np.linspace(2, 3, 1 if shared else len(x), dtype=np.float32)
        parameters = across | {1: shared, 2: 6.5, 3: len(scale), 9: number}
        variables = {"x": x, "eps": 6.5, "mode": mode, "scale_data": scale.squeeze()}
        yield variables, run_layer(folder, "Normalize", parameters, x, scale)


@row("ncnn", "LRN")
def ncnn_lrn(there, folder):
    for x, size in itertools.product(NCNN_INPUTS, LRN_SIZES):
        variables = {"x": x, "local_size": size}
        expected = run_layer(folder, "LRN", {0: there[-1], 1: size, 2: 0.5, 3: 0.6, 4: 2.0}, x)
        yield variables | {"alpha": 0.5, "beta": 0.6, "bias": 2}, expected


@row("ncnn", "RMSNorm")
def ncnn_rms_norm(_, folder):
    for x in NCNN_INPUTS:
        gamma = normal(x.shape[-1])
        expected = run_layer(folder, "RMSNorm", {0: len(gamma), 1: 0.5, 2: 1}, x, gamma)
        yield {"x": x, "gamma_data": gamma, "eps": 0.5}, expected


@row("ncnn", "The reduction shaders")
@row("ncnn", "Their later passes")
def ncnn_reduction(there, _):
    x = abs(normal(3, 2, 4))
    terms = x * x if "first" in there else x
    yield {"x": x}, terms.sum(2, keepdims=True), terms.reshape(3, 1, 2, 2, 2).sum((2, 4))


@row("ncnn", "`float32_to_bfloat16`")
def ncnn_to_bf16(*_):
    x, narrow, option = normal(999), ncnn.Mat(), ncnn.Option()
    ncnn.cast_float32_to_bfloat16(ncnn.Mat(x), narrow, option)
    yield {"x": x}, np.array(narrow).view(BF16)


@row("ncnn", "`float32_to_bfloat16` in releases before")
def ncnn_truncation(*_):
    x = normal(999)
    yield {"x": x}, (x.view(np.uint32) >> 16).astype(np.uint16).view(BF16)


@row("OpenCL", "`")
def opencl(there, _):
    x, y = np.float32([4, 27, 0.25]), np.float32([2, 3, -2])
    expected = x ** (1 / y if "rootn" in there else y)
    yield {"x": x, "y": y, "n": y.astype(np.int32)}, expected
