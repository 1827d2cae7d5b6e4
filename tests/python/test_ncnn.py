"""The mapping of ncnn's layers in docs/migrating.md, checked against ncnn itself."""

import ncnn
import numpy as np
import pytest

import sylvite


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


@pytest.fixture(params=range(4))
def x(request):
    """(C, H, W), with C a multiple of 6."""
    rng = np.random.default_rng(request.param)
    return rng.standard_normal((6 * rng.integers(1, 9), *rng.integers(2, 12, 2)), np.float32)


@pytest.mark.parametrize("groups", [2, 3])
@pytest.mark.parametrize("reverse", [0, 1])
def test_shuffle_channel(tmp_path, x, groups, reverse):
    expected = run_layer(tmp_path, "ShuffleChannel", {0: groups, 1: reverse}, x)
    result = sylvite.shuffle(x, axis=0, groups=groups, backward=reverse)
    np.testing.assert_array_equal(result, expected)


@pytest.mark.parametrize(("mode", "eps_mode"), list(enumerate(["add", "max_norm", "max_sum"])))
@pytest.mark.parametrize(
    ("spatial", "channel", "axis"), [(0, 1, 0), (1, 0, (1, 2)), (1, 1, (0, 1, 2))]
)
def test_normalize(tmp_path, x, mode, eps_mode, spatial, channel, axis):
    scale = np.linspace(1, 2, len(x), dtype=np.float32)
    parameters = {0: spatial, 1: 0, 2: 6.5, 3: len(x), 4: channel, 9: mode}
    expected = run_layer(tmp_path, "Normalize", parameters, x, scale)
    result = sylvite.normalize(x, axis=axis, eps=6.5, eps_mode=eps_mode, scale=scale, scale_axis=0)
    np.testing.assert_allclose(result, expected, rtol=2e-5)


@pytest.mark.parametrize(("region", "axis"), [(0, 0), (1, (1, 2))])
@pytest.mark.parametrize("size", [3, 5])
def test_lrn(tmp_path, x, region, axis, size):
    expected = run_layer(tmp_path, "LRN", {0: region, 1: size, 2: 0.5, 3: 0.6, 4: 2.0}, x)
    result = sylvite.lrn(x, size, axis=axis, alpha=0.5, beta=0.6, k=2.0)
    np.testing.assert_allclose(result, expected, rtol=2e-5)
