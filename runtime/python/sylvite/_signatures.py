"""Operations' signatures, as descriptions.cpp gives them, and the parameters that they yield."""

import math
import textwrap
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from sylvite import _native


class Operand(NamedTuple):
    name: str
    doc: str
    shape: str  # A sylvitek_shape, such as "whole" or "over_axes".
    types: list[str]
    optional: bool
    keyword_only: bool
    type_is_chosen: bool  # An output whose type the caller may name.
    type_is_positional: bool


class Option(NamedTuple):
    name: str
    doc: str
    kind: str  # A sylvitek_option_kind, such as "real" or "axes".
    default: Any  # As in C.
    choices: list[str]
    required: bool
    positional: bool
    none_default: bool


class Signature(NamedTuple):
    inputs: list[Operand]
    outputs: list[Operand]
    options: list[Option]
    name: str
    doc: str
    form_of: str
    unlisted: bool
    in_place: bool
    run: Callable[..., Any]  # binding.h gives its arguments.

    def type_parameters(self) -> list[str | None]:
        """For each output, the parameter that names its type, if any does."""
        chosen = [output for output in self.outputs if output.type_is_chosen]
        names = {o.name: f"{o.name}_dtype" if place else "dtype" for place, o in enumerate(chosen)}
        return [names.get(output.name) for output in self.outputs]


def signatures(library: int | None = None) -> dict[str, Signature]:
    """Of the sylvitek_library at this address, or else Sylvite's own."""
    found = (
        Signature(
            [Operand(*fields) for fields in inputs],
            [Operand(*fields) for fields in outputs],
            [Option(*fields) for fields in options],
            *rest,
        )
        for inputs, outputs, options, *rest in _native.operations(library)
    )
    return {signature.name: signature for signature in found}


class Parameter(NamedTuple):
    """The annotation and the default are source text. A required parameter has no default."""

    name: str
    annotation: str
    default: str | None
    positional: bool
    doc: str = ""


_OPTION_TYPES = {"real": "float", "flag": "bool", "axes": "_Ints", "list": "_Ints"}


def _of_option(option: Option) -> Parameter:
    annotation = _OPTION_TYPES.get(option.kind, "int")
    if option.choices:
        annotation = f"Literal[{', '.join(map(repr, option.choices))}]"
    default: str | None = repr(option.default)
    if option.required:
        default = None
    elif option.none_default:
        annotation, default = f"{annotation} | None", "None"
    elif option.kind == "real" and not math.isfinite(option.default):
        default = f"float('{option.default}')"
    return Parameter(option.name, annotation, default, option.positional, option.doc)


def _of_input(operand: Operand, may_be_number: bool) -> Parameter:
    annotation = "_ArrayT"
    if operand.shape in ("over_axes", "along_axis"):
        annotation = "_Array | Sequence[float]"
    elif may_be_number:
        annotation = "_Array | float" if "float32" in operand.types else "_Array | int"
    elif operand.optional:
        annotation = "_Array"
    return Parameter(
        operand.name,
        f"{annotation} | None" if operand.optional else annotation,
        "None" if operand.optional else None,
        not operand.keyword_only,
        operand.doc,
    )


def _of_types(signature: Signature) -> list[Parameter]:
    found = []
    for output, name in zip(signature.outputs, signature.type_parameters(), strict=True):
        if name is not None:
            doc = f"The result's type: {', '.join(output.types)}."
            required = output.type_is_positional
            found.append(Parameter(name, "_DType", None if required else "None", required, doc))
    return found


def _of_inputs_and_options(signature: Signature) -> list[Parameter]:
    found = {
        operand.name: _of_input(operand, place > 0 and operand.shape == "broadcasts")
        for place, operand in enumerate(signature.inputs)
    }
    options = signature.options
    if options and options[0].name == "size":  # The rarely used `lead` follows a window's own.
        options = sorted(options, key=lambda option: option.name == "lead")
    for parameter in map(_of_option, options):
        array = found.pop(parameter.name, None)
        annotation = parameter.annotation
        if array is not None:
            annotation = f"{array.annotation.removesuffix(' | None')} | {annotation}"
        found[parameter.name] = parameter._replace(annotation=annotation)
    return list(found.values())


def further_inputs(signature: Signature, form: Signature) -> list[Operand]:
    """Those that make a call of `signature` one of `form`."""
    own = {operand.name for operand in signature.inputs}
    return [operand for operand in form.inputs if operand.name not in own]


def parameters(signature: Signature, library: Mapping[str, Signature]) -> list[Parameter]:
    """The Python function's, in their order."""
    found = [
        _of_input(operand._replace(optional=True, keyword_only=True), False)
        for form in library.values()
        if form.form_of == signature.name
        for operand in further_inputs(signature, form)
    ]
    found += _of_inputs_and_options(signature) + _of_types(signature)
    forward = library.get(signature.name.removesuffix("_backward"), signature)
    if forward is not signature and not _of_types(signature):
        doc = "The forward's keyword. It changes nothing, as grad has that type already."
        found += [Parameter(p.name, "_DType", "None", False, doc) for p in _of_types(forward)]
    outs = ", ".join(["_ArrayT | None"] * len(signature.outputs))
    out = outs if len(signature.outputs) == 1 else f"tuple[{outs}] | None"
    found.append(Parameter("out", out, "None", False, _out_doc(signature)))
    found.append(Parameter("device", "_Device", "'cpu'", False, "'cpu' or 'vulkan'."))
    return sorted(found, key=lambda p: (not p.positional, p.positional and p.default is not None))


def _out_doc(signature: Signature) -> str:
    read = {dtype for operand in signature.inputs for dtype in operand.types}
    possible = signature.in_place and not read.isdisjoint(signature.outputs[0].types)
    in_place = " An input of the same type and shape may serve." if possible else ""
    if len(signature.outputs) == 1:
        return f"An array to write into and return.{in_place}"
    return f"For each result, an array to write into and return, or None.{in_place}"


def return_annotation(signature: Signature) -> str:
    results = ["_ArrayT | None" if output.optional else "_ArrayT" for output in signature.outputs]
    return results[0] if len(results) == 1 else f"tuple[{', '.join(results)}]"


def docstring(signature: Signature, own: list[Parameter]) -> str:
    def item(name: str, doc: str) -> str:
        return textwrap.fill(
            f"{name}: {doc}", 92, initial_indent=" " * 4, subsequent_indent=" " * 8
        )

    summary = signature.doc or f"The operation {signature.name}."
    sections = [textwrap.fill(paragraph, 92) for paragraph in summary.split("\n")]
    sections.append("\n".join(["Args:", *(item(p.name, p.doc) for p in own if p.doc)]))
    outputs = signature.outputs
    if len(outputs) > 1 or outputs[0].doc:
        names = ", ".join(output.name for output in outputs)
        details = (item(output.name, output.doc) for output in outputs if output.doc)
        sections.append("\n".join([f"Returns ({names}).", *details]))
    return "\n\n".join(sections)
