"""Holds what is written by hand, or checked in, against the operations' signatures."""

import ast
import inspect
import re
import runpy
import subprocess

import pytest
from manual import ROOT

import sylvite
from sylvite._functions import built_in

INCLUDE = ROOT / "runtime/include"
HEADERS = re.sub(
    r"/\*.*?\*/", "", "".join(p.read_text() for p in INCLUDE.glob("sylvite/*.h")), flags=re.S
)
# Unlisted ones may be steps of a hand-written function.
PUBLIC = {name: s for name, s in built_in.signatures.items() if s.form_of or not s.unlisted}
each_operation = pytest.mark.parametrize("signature", PUBLIC.values(), ids=PUBLIC)

RMS = "*, axis=-1, eps=1e-06, weight_offset=0.0, round_before_weight=False, dtype=None"
NORMALIZE = "*, axis, eps=1e-12, eps_mode='max_norm', scale=None, scale_axis=1"
LRN = "size, *, axis=1, alpha=0.0001, beta=0.75, k=1.0, lead=None"
PROMISED = {
    "shuffle": "x, *, axis=1, groups=None, group_size=None, backward=False, block_axis=None, "
    "channels=None",
    "sqsum": "x, window, *, stride=None, lead=0, square=True",
    "concat_shuffle": "tensors, *, axis=1, groups=None",
    "pixel_shuffle": "x, factor, *",
    "pixel_unshuffle": "x, factor, *",
    "normalize": f"x, {NORMALIZE}",
    "normalize_backward": f"grad, x, {NORMALIZE}",
    "lrn": f"x, {LRN}",
    "lrn_backward": f"grad, x, {LRN}",
    "rms_norm": f"x, weight=None, {RMS}",
    "add_rms_norm": f"x, residual, weight=None, {RMS}",
    "rms_norm_backward": f"grad, x, weight=None, {RMS}",
    "pow": "x, y, *, accuracy='default'",
    "powr": "x, y, *, accuracy='default'",
    "pown": "x, n, *, accuracy='default'",
    "rootn": "x, n, *, accuracy='default'",
    "convert": "x, dtype, *, add=None, rounding='nearest', seed=None, offset=0, saturate=False",
    "quantize": "x, format, *, block=None, rounding='nearest', seed=None",
    "from_bf16": "x, *",
}


@pytest.mark.parametrize("name", PROMISED)
def test_the_published_python_signatures(name):
    parameters = inspect.signature(getattr(sylvite, name)).parameters.values()
    bare = inspect.Signature([p.replace(annotation=p.empty) for p in parameters])
    assert str(bare) == f"({PROMISED[name]}, out=None, device='cpu')"


def test_the_stub_is_current():
    writer = runpy.run_path(str(ROOT / "cmake/package/write_stub.py"))

    def words(source):
        """Formatting changes only layout, quotes and the spaces in docstrings."""
        return ast.unparse(ast.parse(source)).split()

    assert words(writer["STUB"].read_text()) == words(writer["source"]()), "run ./dev stub"


def c_parameters(signature):
    (text,) = re.findall(rf"\bsylvite_{signature.name}\(([^)]*)\);", HEADERS)
    return [re.fullmatch(r"\s*(?:const )?(\w+) \*(\w+)", each).groups() for each in text.split(",")]


def c_fields(signature):
    """The struct's name, and the type of each of its fields."""
    struct = c_parameters(signature)[-1][0]
    (body,) = re.findall(rf"struct {struct} \{{(.*?)\}}", HEADERS, re.S)
    return struct, {name: kind for kind, name in re.findall(r"(\w+)\s+\*?(\w+)(?:\[\w+\])?;", body)}


def field_of(option):
    return "axes" if option.kind == "axes" else option.name


@each_operation
def test_c_declares_the_operands_and_options(signature):
    operands = [operand.name for operand in signature.inputs + signature.outputs]
    passed = [name for kind, name in c_parameters(signature) if kind == "sylvite_tensor"]
    assert passed == [name for name in operands if name in passed]
    fields = c_fields(signature)[1] if signature.options else {}
    pointers = [name for name, kind in fields.items() if kind == "sylvite_tensor"]
    assert len(passed) + len(pointers) == len(operands)
    others = {f for f in fields if not re.match("struct_size|axis_count|reserved", f)}
    assert others - set(pointers) == set(map(field_of, signature.options))


@each_operation
def test_cpp_has_a_wrapper(signature):
    wrappers = "".join(path.read_text() for path in INCLUDE.glob("sylvite/*.hpp"))
    assert re.search(rf"inline \w+ {signature.name}\([^{{]*(\{{\}}[^{{]*)*\{{\s*check\(", wrappers)


def constant_for(kind, choice):
    """The enum follows the field's typedef."""
    (body,) = re.findall(rf"typedef int32_t {kind};\s*enum \{{(.*?)\}}", HEADERS, re.S)
    (name,) = re.findall(rf"\b(\w+_{choice.upper()}) =", body)
    return name


def conditions(signature):
    struct, fields = c_fields(signature)
    defaults = f"{struct.removesuffix('_options')}_defaults()"
    yield f"{defaults}.struct_size == sizeof({struct})"
    for option in signature.options:
        listed = option.kind in ("axes", "list")
        field = f"{defaults}.{field_of(option)}{'[0]' * listed}"
        kinds = {"real": "double: 1", "integer": "int64_t: 1, uint64_t: 1", "list": "int64_t: 1"}
        yield f"_Generic({field}, {kinds.get(option.kind, 'int32_t: 1')}, default: 0)"
        if listed:
            yield f"{defaults}.axis_count == 1"
        for number, choice in enumerate(option.choices):
            yield f"{constant_for(fields[option.name], choice)} == {number}"
        value = option.choices.index(option.default) if option.choices else +option.default
        yield f"{field} == {'INT64_MIN' if value == -(2**63) else value}"


def test_c_has_the_types_the_defaults_and_the_numbers_of_choices(tmp_path):
    checks = {check for s in PUBLIC.values() if s.options for check in conditions(s)}
    assert len(checks) > 60
    body = "".join(f'if (!({check})) puts("{check}");\n' for check in sorted(checks))
    source = f"#include <stdio.h>\n#include <sylvite/sylvite.h>\nint main(void) {{\n{body}}}\n"
    (tmp_path / "checks.c").write_text(source)
    subprocess.run(["cc", "-std=c11", f"-I{INCLUDE}", "checks.c"], cwd=tmp_path, check=True)
    assert subprocess.check_output([tmp_path / "a.out"], text=True) == ""
