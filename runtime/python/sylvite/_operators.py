"""Turns a function of this package into a registered PyTorch operator.

The operator's schema comes from the function's signature. Its kernel and its fake kernel allocate
by the same rule, so a tracer always predicts the real strides.
"""

# PyTorch's registration functions have no annotations.
# mypy: disable-error-code="no-untyped-call"

import inspect
import typing
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, ParamSpec, TypeVar

import numpy as np
import torch
from torch._functorch.utils import enable_single_level_autograd_function
from torch.autograd import forward_ad
from torch.autograd.function import _SingleLevelFunction

from sylvite import _native
from sylvite._types import _Array

_P = ParamSpec("_P")
_R = TypeVar("_R")

# Allocates one result, given the call's arguments by name.
Result = Callable[[Mapping[str, Any]], torch.Tensor | None]

# Picks what a gradient needs, by name, from the call's operands and its results.
Saved = Callable[[Mapping[str, Any], Any], Mapping[str, torch.Tensor | None]]

_LIBRARY = torch.library.Library("sylvite", "DEF")
_SCALARS = {bool: "bool", int: "int", float: "float", str: "str"}
_CONSTANTS = (int, float, list, tuple, np.ndarray, np.generic)
_PLAIN_TENSORS = (torch.Tensor, torch.nn.Parameter)


def like(operand: str, *, dtype: str | None = None) -> Result:
    """A result shaped like an operand, or None without it. `dtype` names an argument."""

    def allocate(arguments: Mapping[str, Any]) -> torch.Tensor | None:
        model = arguments[operand]
        chosen = None if dtype is None else arguments[dtype]
        return None if model is None else torch.empty_like(model, dtype=chosen)

    return allocate


def _schema_type(parameter: inspect.Parameter) -> str:
    annotation = parameter.annotation
    if typing.get_origin(annotation) is Literal:
        return "str"
    choices = typing.get_args(annotation) or (annotation,)
    optional = "?" if type(None) in choices or parameter.default is None else ""
    if parameter.name == "dtype":
        return "ScalarType" + optional
    if any(choice is _Array or isinstance(choice, TypeVar) for choice in choices):
        return "Tensor" + optional
    if Sequence[int] in choices:
        return "int[]" + optional
    return _SCALARS[choices[0]] + optional


def _to_schema(value: Any, schema_type: str) -> Any:
    if value is not None and schema_type.startswith("int[]"):
        return list(value) if isinstance(value, (list, tuple, range)) else [value]
    if schema_type.startswith("Tensor") and isinstance(value, _CONSTANTS):
        return torch.tensor(value, dtype=torch.float64, device="cpu")
    return value


def _is_plain(value: Any) -> bool:
    if type(value) in _PLAIN_TENSORS:
        return value.is_cpu and not (value.requires_grad and torch.is_grad_enabled())
    return value is None or isinstance(value, _CONSTANTS)


def _is_unwatched(operands: Sequence[Any]) -> bool:
    return not (
        torch.compiler.is_dynamo_compiling()
        or torch._C._are_functorch_transforms_active()
        or forward_ad._current_level >= 0
        or _native.is_torch_tracing()
    ) and all(map(_is_plain, operands))


def _as_tuple(results: Any) -> tuple[Any, ...]:
    return results if isinstance(results, tuple) else (results,)


class _Operator:
    def __init__(
        self,
        function: Callable[..., Any],
        results: Sequence[Result],
        gradient: Callable[..., Any] | None,
        saved: Saved | None,
        linear: bool,
    ) -> None:
        self.name = function.__name__
        self.function = function
        self.results = results
        self.gradient = gradient
        self.saved = saved
        self.linear = linear
        signature = inspect.signature(function, eval_str=True)
        parameters = [p for p in signature.parameters.values() if p.name not in ("out", "device")]
        self.signature = signature.replace(parameters=parameters)
        self.types = {p.name: _schema_type(p) for p in parameters}
        self.operands = [name for name, kind in self.types.items() if kind.startswith("Tensor")]
        self.positional = [p.name for p in parameters if p.kind is not p.KEYWORD_ONLY]
        self.defaults = {p.name: p.default for p in parameters if p.default is not p.empty}

        inputs = ", ".join(f"{kind} {name}" for name, kind in self.types.items())
        outputs = ", ".join(["Tensor"] * len(results))
        _LIBRARY.define(f"{self.name}({inputs}) -> ({outputs})", tags=[torch.Tag.pt2_compliant_tag])
        self.overload = getattr(torch.ops.sylvite, self.name).default
        self.differentiated = _autograd_function(self)
        _LIBRARY.impl(self.name, self.kernel, "CPU")
        _LIBRARY.impl(self.name, self.autograd_kernel, "Autograd")
        torch.library.register_fake(self.overload, self.allocate, lib=_LIBRARY)
        torch.library.register_vmap(self.overload, self.vmap, lib=_LIBRARY)

    def named(self, values: Sequence[Any]) -> dict[str, Any]:
        return dict(zip(self.types, values, strict=True))

    def allocate(self, *values: Any) -> Any:
        arguments = self.named(values)
        results = tuple(result(arguments) for result in self.results)
        return results if len(results) > 1 else results[0]

    def kernel(self, *values: Any) -> Any:
        detached = [v.detach() if isinstance(v, torch.Tensor) else v for v in values]
        return self.function(**self.named(detached), out=self.allocate(*detached))

    def autograd_kernel(self, *values: Any) -> Any:
        """As a built-in operator's: register_autograd serves neither tangents nor torch.func."""
        with enable_single_level_autograd_function():
            return self.differentiated.apply(*values)

    def call(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Binds by hand, since Signature.bind costs more than a small operation."""
        given = dict(zip(self.positional, args))  # noqa: B905
        given.update(kwargs)
        arguments = {**self.defaults, **given}
        if len(given) != len(args) + len(kwargs) or set(arguments) != set(self.types):
            self.signature.bind(*args, **kwargs)  # Raises, and says what is wrong.

        if _is_unwatched([arguments[name] for name in self.operands]):
            return self.function(**arguments)  # The dispatcher costs more than a small operation.
        return self.overload(*[_to_schema(arguments[n], kind) for n, kind in self.types.items()])

    def vmap(self, info: Any, in_dims: Sequence[Any], *values: Any) -> tuple[Any, Any]:
        arguments, dims = self.named(values), self.named(in_dims)
        given = [name for name in self.operands if arguments[name] is not None]
        if len(given) == 1 and "axis" in arguments:
            x = arguments[given[0]].movedim(dims[given[0]], 0)
            axes = {n: _past_batch(v, x.ndim - 1) for n, v in arguments.items() if "axis" in n}
            return self.call((), {**arguments, **axes, given[0]: x}), 0

        batched = [name for name in given if dims[name] is not None]
        samples = [
            self.call((), arguments | {n: arguments[n].select(dims[n], index) for n in batched})
            for index in range(info.batch_size)
        ]
        if len(self.results) == 1:
            return torch.stack(samples), 0
        columns = zip(*samples, strict=True)
        stacked = tuple(None if column[0] is None else torch.stack(column) for column in columns)
        return stacked, tuple(None if result is None else 0 for result in stacked)


def _past_batch(axis: Any, rank: int) -> Any:
    """The axis once a batch axis stands before the others. One out of range stays so."""
    if isinstance(axis, list):
        return [_past_batch(each, rank) for each in axis]
    if axis is None or -rank <= axis < 0:
        return axis
    return axis + 1 if axis >= 0 else axis - 1


def _autograd_function(operator: _Operator) -> Any:
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        arguments = operator.named(inputs)
        operands = {name: arguments.pop(name) for name in operator.operands}
        saved = operands if operator.saved is None else operator.saved(operands, output)
        ctx.options = arguments
        ctx.names = [] if operator.linear else list(saved)
        ctx.save_for_backward(*(saved[name] for name in ctx.names))

    def backward(ctx: Any, *gradients: torch.Tensor) -> tuple[Any, ...]:
        if operator.gradient is None:
            raise RuntimeError(f"sylvite::{operator.name} has no gradient")
        saved = dict(zip(ctx.names, ctx.saved_tensors, strict=True))
        found = _as_tuple(operator.gradient(*gradients, **saved, **ctx.options))
        by_name = dict(zip(operator.operands, found, strict=False))
        for name, needed in operator.named(ctx.needs_input_grad).items():
            if needed and by_name.get(name) is None:
                raise RuntimeError(f"sylvite::{operator.name} has no gradient for {name}")
        return tuple(by_name.get(name) for name in operator.types)

    def jvp(ctx: Any, *tangents: Any) -> Any:
        if not operator.linear:
            raise RuntimeError(f"sylvite::{operator.name} has no forward-mode derivative")
        by_name = operator.named(tangents)
        return operator.call((), {name: by_name[name] for name in operator.operands} | ctx.options)

    def forward(*values: Any) -> Any:
        # Outer levels of torch.func have yet to record this call.
        with (
            torch.enable_grad(),
            forward_ad._set_fwd_grad_enabled(True),
            torch._C._AutoDispatchBelowAutograd(),
        ):
            return operator.overload(*values)

    rules: list[Callable[..., Any]] = [forward, setup_context, backward, jvp]
    methods = {rule.__name__: staticmethod(rule) for rule in rules}
    return type(f"sylvite_{operator.name}", (_SingleLevelFunction,), methods)


def register(
    function: Callable[_P, _R],
    *results: Result,
    gradient: Callable[..., Any] | None = None,
    saved: Saved | None = None,
    linear: bool = False,
) -> Callable[_P, _R]:
    """Define ``torch.ops.sylvite.NAME``, and return its function for `sylvite.torch`.

    Args:
        function: Its ``out`` takes the result, or a tuple of several.
        results: By default one, like ``x``.
        gradient: Takes each result's gradient, then the arguments by name, and returns the
            operands' gradients in order. A registered ``NAME_backward`` fits. Asking for a
            derivative that no rule gives raises.
        saved: Gives `gradient` other tensors in place of the operands.
        linear: The function is its own forward-mode rule, and `gradient` is not given the operands.
    """
    operator = _Operator(function, results or [like("x")], gradient, saved, linear)

    def public(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        return operator.call(args, kwargs)  # type: ignore[no-any-return]

    public.__module__ = "sylvite.torch"
    public.__name__ = public.__qualname__ = operator.name
    public.__doc__ = f"`sylvite.{operator.name}` as a PyTorch operator."
    public.__signature__ = operator.signature  # type: ignore[attr-defined]
    return public
