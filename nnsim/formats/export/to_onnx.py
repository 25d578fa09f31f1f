"""Writes a program as an ONNX model, with a row per pattern."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from onnx import helper, numpy_helper

from nnsim.formats.export.program import ELEMENTWISE, TESTS, Program, Value
from nnsim.formats.files import replacing

_OPSET, _IR_VERSION = 19, 9  # the first that compares text


def _type(value: Value) -> int:
    return int(helper.np_dtype_to_tensor_dtype(np.dtype(value.dtype)))


def write_onnx(program: Program, path: Path) -> None:
    nodes, constants = list[Any](), list[Any]()
    given = {step.result.name: step.data for step in program.steps if step.kind == "input"}
    prefix = "nnsim/"
    while any(name.startswith(prefix) for name in given.values()):
        prefix += "/"
    names = given | {
        value.name: name + ("_" if name in given.values() else "") for name, value in program.outputs.items()
    }

    def name_of(value: Value) -> str:
        return str(names.get(value.name, prefix + value.name))

    def add(operator: str, operands: list[str], result: str, **attributes: Any) -> None:
        nodes.append(helper.make_node(operator, operands, [result], **attributes))

    def stored(values: Any, name: str) -> str:
        constants.append(numpy_helper.from_array(np.asarray(values), name))
        return name

    for kind, value, sources, data in program.steps:
        operands, result, own = [name_of(each) for each in sources], name_of(value), f"{prefix}{value.name}/data"
        if kind == "constant":
            stored(data, result)
        elif kind == "cast":
            add("Cast", operands, result, to=_type(value))
        elif kind == "take":
            add("Gather", [*operands, stored(data, own)], result, axis=1)
        elif kind == "join":
            add("Concat", operands, result, axis=1)
        elif kind == "product":
            add("MatMul", [*operands, stored(data, own)], result)
        elif kind == "window":
            sliding, shaped, slid = data.sliding, f"{own}/picture", f"{own}/maps"
            window = {"kernel_shape": sliding.size[::-1], "strides": [sliding.stride] * 2}
            add("Reshape", [*operands, stored(np.array([-1, *data.source], np.int64), own)], shaped)
            if data.kernels is None:
                add("MaxPool" if sliding.kind == "max" else "AveragePool", [shaped], slid, **window)
            else:
                add(
                    "Conv",
                    [shaped, stored(data.kernels, f"{own}/kernels")],
                    slid,
                    pads=2 * sliding.padding[::-1],
                    **window,
                )
            add("Flatten", [slid], result)
        elif kind == "argmax":
            add("ArgMax", operands, own, axis=1)
            add("Cast", [own], result, to=_type(value))
        elif kind in ("sum", "max"):
            add(f"Reduce{kind.title()}", [*operands, stored(np.array([1], np.int64), own)], result)
        elif kind != "input":
            add((ELEMENTWISE | TESTS)[kind][0], operands, result)
    ends = [step.result for step in program.steps if step.kind == "input"], program.outputs.values()
    inputs, outputs = (
        [helper.make_tensor_value_info(name_of(a), _type(a), ["rows", a.width]) for a in end] for end in ends
    )
    if program.picture:
        for node in nodes:
            node.input[:] = [f"{prefix}flat" if each == "inputs" else each for each in node.input]
        nodes.insert(0, helper.make_node("Flatten", ["inputs"], [f"{prefix}flat"]))
        inputs = [
            helper.make_tensor_value_info("inputs", inputs[0].type.tensor_type.elem_type, ["rows", *program.picture])
        ]
    graph = helper.make_graph(nodes, program.name or "network", inputs, outputs, constants)
    model = helper.make_model(
        graph, opset_imports=[helper.make_opsetid("", _OPSET)], ir_version=_IR_VERSION, producer_name="nnsim"
    )
    helper.set_model_props(model, {key: json.dumps(labels) for key, labels in program.labels.items()})
    with replacing(path) as file:
        file.write(model.SerializeToString())
