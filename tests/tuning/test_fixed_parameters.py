"""What the generator behind sylvite_add_kernel refuses."""

import subprocess

import pytest
from tuner import TREE

LI2018 = f"{TREE.plugins}/libautoschedule_li2018.so"


def generate(arguments):
    command = [TREE.fixed_generator, "out=.", "function=f", "platform=x86-64-linux", "variant=avx2"]
    return subprocess.run(
        [*command, *f"operation={arguments}".split()], capture_output=True, text=True
    )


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
        ("lrn shape=2x3 size=3 lead=3", "lead is 3"),
        ("lrn shape=2x3", "size is 0"),
        ("rms_norm shape=2x3 weight=i8", "weight is 'i8'"),
        ("convert shape=6 dtype=bf16 rounding=stochastic", "seed is missing"),
        ("softmax shape=6", "no OPERATION softmax"),
        ("lrn shape=2x3 sise=3", "sise"),
        (f"lrn shape=999x999 size=3 plugin={LI2018} autoscheduler=Li2018", "needs the heap"),
    ],
)
def test_a_bad_parameter_is_named(arguments, message):
    result = generate(arguments)
    assert result.returncode != 0 and message in result.stderr


@pytest.mark.parametrize(
    ("arguments", "warns"),
    [("variant=baseline", True), ("variant=baseline emulate_fma=1", False), ("", False)],
)
def test_a_released_operation_warns_if_it_emulates_fma_unasked(arguments, warns):
    result = generate(f"pow shape=4 {arguments}")
    assert result.returncode == 0 and ("has no FMA" in result.stderr) == warns
