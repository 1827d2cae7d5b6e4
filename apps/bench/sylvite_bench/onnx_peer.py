"""ONNX Runtime as a peer: a model of one node, bound to preallocated arrays."""

from collections.abc import Sequence
from typing import Any

from .data import BF16, Array
from .model import Runner, Unsupported
from .peers import module, python

_OPSETS = {"": 23, "com.microsoft": 1}
_IR_VERSION = 11  # That of the opset; the onnx package may default to one too new to run.


def node(
    kind: str,
    threads: int,
    inputs: Sequence[Array],
    outputs: Sequence[Array | None],
    weights: Sequence[Array] = (),
    **attributes: Any,
) -> Runner:
    """The node takes the row-major `inputs`, then the constant `weights`. None skips an output."""
    onnx, runtime = module("onnx"), module("onnxruntime")
    if inputs[0].dtype == BF16:
        raise Unsupported
    helper = onnx.helper
    given = {f"input{i}": array for i, array in enumerate(inputs)}
    constants = {f"weight{i}": array for i, array in enumerate(weights)}
    names = ["" if array is None else f"output{i}" for i, array in enumerate(outputs)]
    wanted = {name: array for name, array in zip(names, outputs, strict=True) if array is not None}

    def declared(arrays: dict[str, Array]) -> list[Any]:
        return [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(a.dtype), a.shape)
            for name, a in arrays.items()
        ]

    graph = helper.make_graph(
        [helper.make_node(kind, [*given, *constants], names, **attributes)],
        kind,
        declared(given),
        declared(wanted),
        [onnx.numpy_helper.from_array(array, name) for name, array in constants.items()],
    )
    opsets = [helper.make_opsetid(*opset) for opset in _OPSETS.items()]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)

    settings = runtime.SessionOptions()
    settings.intra_op_num_threads = threads
    settings.log_severity_level = 4
    # Or its threads would spin through the next contender's turn.
    settings.add_session_config_entry("session.force_spinning_stop", "1")
    try:
        session = runtime.InferenceSession(
            model.SerializeToString(), settings, providers=["CPUExecutionProvider"]
        )
    except runtime.capi.onnxruntime_pybind11_state.NotImplemented:
        raise Unsupported from None
    binding = session.io_binding()
    for bind, arrays in ((binding.bind_input, given), (binding.bind_output, wanted)):
        for name, array in arrays.items():
            bind(name, "cpu", 0, array.dtype.type, array.shape, array.ctypes.data)
    return python(lambda: session.run_with_iobinding(binding))
