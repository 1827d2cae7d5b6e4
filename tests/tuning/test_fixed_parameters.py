"""What the generator behind sylvite_add_kernel refuses."""

import json
import subprocess

import pytest
from tuner import BUILD

PLUGINS = json.loads((BUILD / "generators/kernels.json").read_text())["plugins"]
LI2018 = f"{PLUGINS}/libautoschedule_li2018.so"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("shuffle shape=1x6 groups=4", "divide the 6 channels"),
        ("shuffle shape=1x6 groups=2 axis=2", "axis lists 2"),
        ("shuffle shape=1x6 groups=2 layout=nhwc", "layout is 'nhwc'"),
        ("pow shape=65536x65536", "must hold from 1 to 2^28 - 1 elements"),
        ("pow shape=4,4", "shape is '4,4'"),
        ("pow shape=4 accuracy=high", "accuracy is 'high'"),
        ("sqsum shape=40 window=16", "window is 16"),
        ("normalize shape=2x3x4 axis=0x2", "not neighbours in memory"),
        ("normalize shape=2x3 eps=-1", "eps is -1"),
        ("lrn shape=2x3 size=3 beta=2", "beta is 2"),
        ("lrn shape=2x3 sise=3", "sise"),
        (f"lrn shape=999x999 size=3 -p {LI2018} autoscheduler=Li2018", "needs the heap"),
    ],
)
def test_a_bad_parameter_is_named(tmp_path, arguments, message):
    generator = BUILD / "bin/sylvite_generate_fixed"
    command = [generator, "-o", tmp_path, "-g", *arguments.split(), "target=host-no_runtime"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode != 0 and message in result.stderr
