"""ONNX operators on constants, which are computed in their own type, as a runtime does."""

import math
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from symmorse.errors import InputError, quoted
from symmorse.networks.readers.onnx_shapes import Step, choose
from symmorse.networks.readers.sources import require_weights
from symmorse.networks.readers.tensors import Tensor

ARITHMETIC = {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Div": np.divide}
BY_REFERENCE = frozenset(
    """Abs And Ceil Clip ConstantOfShape Cos CumSum Elu Equal Erf Exp EyeLike Floor Gemm Greater
    GreaterOrEqual LeakyRelu Less LessOrEqual Log LogSoftmax LpNormalization MatMul Max Mean Min Mod
    Neg Not Or Pow Range Reciprocal ReduceL1 ReduceL2 ReduceMax ReduceMean ReduceMin ReduceProd
    ReduceSum ReduceSumSquare Relu Round Sigmoid Sign Sin Size Softmax Softplus Sqrt Sum Tanh
    Trilu""".split()  # noqa: SIM905
)
"""Operators without chance or loops, which onnx's reference implementation computes."""


def compute(step: Step, inputs: list[Any]) -> Any:
    match step.operator:
        case "Constant":
            [(name, value)] = step.attributes.items()
            return np.asarray(value, np.float32 if name.startswith("value_float") else None)
        case name if name in ARITHMETIC:
            left, right = inputs[0], aligned(step, inputs[1], inputs[0].ndim)
            require_weights(math.prod(np.broadcast_shapes(left.shape, right.shape)))
            return np.asarray(ARITHMETIC[name](left, right)).astype(left.dtype)
        case "Cast":
            cast = inputs[0].astype(helper.tensor_dtype_to_np_dtype(step.attributes["to"]))
            return cast.astype(np.float32) if cast.dtype.name == "bfloat16" else cast
        case "Where":
            return choose(*inputs)
        case name if name in BY_REFERENCE:
            return _by_reference(step, inputs)
    raise InputError("this operator cannot be read on constants; export with constant folding")


def aligned(step: Step, right: Any, rank: int) -> Any:
    """Before operator set 7, `axis` says where the right operand starts in the left one."""
    if not (step.attributes.get("broadcast") and "axis" in step.attributes):
        return right
    return right.reshape(right.shape + (1,) * (rank - step.attributes["axis"] % rank - right.ndim))


def shape(step: Step, x: Tensor | Any) -> Any:
    return np.array(x.shape, np.int64)[step.attributes.get("start") : step.attributes.get("end")]


def _by_reference(step: Step, inputs: list[Any]) -> Any:
    from onnx.reference import ReferenceEvaluator  # slow to import, and seldom needed

    if "Softmax" in step.operator and step.opset < 13:  # the reference has only the later meaning
        (x,) = inputs
        rows = x.reshape(math.prod(x.shape[: step.attributes.get("axis", 1)]), -1)
        return _by_reference(step._replace(attributes={}, opset=13), [rows]).reshape(x.shape)
    names = ["" if value is None else f"x{k}" for k, value in enumerate(inputs)]
    given = {name: value for name, value in zip(names, inputs, strict=True) if name}
    attributes = {
        name: numpy_helper.from_array(value) if isinstance(value, np.ndarray) else value
        for name, value in step.attributes.items()
    }
    node = helper.make_node(step.operator, names, ["y"], **attributes)
    data = {name: numpy_helper.from_array(value) for name, value in given.items()}
    types = {name: helper.make_tensor_type_proto(t.data_type, t.dims) for name, t in data.items()}
    try:
        schema = onnx.defs.get_schema(step.operator, step.opset)
        (result,) = onnx.shape_inference.infer_node_outputs(schema, node, types, data).values()
        sizes = result.tensor_type.shape.dim
        if not result.tensor_type.HasField("shape") or not all(
            size.HasField("dim_value") for size in sizes
        ):
            raise InputError("the size of its result is not known")
        require_weights(math.prod(size.dim_value for size in sizes))
        graph = helper.make_graph([node], "", [], [helper.make_empty_tensor_value_info("y")])
        (y,) = ReferenceEvaluator(graph, {"": step.opset}).run(["y"], given)
        return np.asarray(y)
    except InputError:
        raise
    except Exception as error:  # onnx raises a dozen kinds for a node that breaks its rules
        raise InputError(f"cannot be computed: {quoted(str(error), 120)}") from None
