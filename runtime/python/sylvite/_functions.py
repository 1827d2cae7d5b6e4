"""Makes a Python function of each signature.

Their source is written and compiled here, as a dataclass's methods are. Python itself then binds
the keywords, which is faster than any other way and gives its usual errors and introspection.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal

from sylvite import _signatures, _types
from sylvite._signatures import Parameter, Signature

_ANNOTATIONS = {**vars(_types), "Literal": Literal, "Sequence": Sequence}


def heading(name: str, parameters: Iterable[Parameter], returns: str) -> str:
    """The line that starts with ``def``."""
    words: list[str] = []
    for parameter in parameters:
        if not parameter.positional and "*" not in words:
            words.append("*")
        default = "" if parameter.default is None else f" = {parameter.default}"
        words.append(f"{parameter.name}: {parameter.annotation}{default}")
    return f"def {name}({', '.join(words)}) -> {returns}:"


def _return_call(signature: Signature) -> str:
    names = [operand.name for operand in signature.inputs]
    names += [option.name for option in signature.options]
    names += map(str, signature.type_parameters())
    return f"return _run_{signature.name}({', '.join(names)}, out, device)"


def _function(
    signature: Signature, library: Mapping[str, Signature], module: str
) -> Callable[..., Any]:
    parameters = _signatures.parameters(signature, library)
    forms = [form for form in library.values() if form.form_of == signature.name]
    lines = [heading(signature.name, parameters, _signatures.return_annotation(signature))]
    for form in forms:
        given = (f"{o.name} is not None" for o in _signatures.further_inputs(signature, form))
        lines.append(f"    if {' or '.join(given)}: {_return_call(form)}")
    lines.append(f"    {_return_call(signature)}")

    names = {**_ANNOTATIONS, "__name__": module}
    names.update({f"_run_{each.name}": each.run for each in [signature, *forms]})
    exec(compile("\n".join(lines), f"<{module}.{signature.name}>", "exec"), names)
    function: Callable[..., Any] = names[signature.name]
    function.__doc__ = _signatures.docstring(signature, parameters)
    return function


class Functions:
    """Those of the sylvitek_library at an address, or else Sylvite's own."""

    def __init__(self, address: int | None, module: str) -> None:
        self.signatures = _signatures.signatures(address)
        self._module = module
        self.listed = {
            name: self.make(name) for name, s in self.signatures.items() if not s.unlisted
        }

    def make(self, name: str) -> Callable[..., Any]:
        """Also of an unlisted operation, for a hand-written function to call."""
        return _function(self.signatures[name], self.signatures, self._module)


built_in = Functions(None, "sylvite")
