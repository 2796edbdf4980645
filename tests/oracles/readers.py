"""What the tests of the readers share: a network's values, and ONNX models built in a line."""

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

from symmorse.enclosure.point import values_at
from symmorse.exact import vector


def outputs(network, x):
    return np.array([float(y) for y in values_at(network, vector(np.ravel(x)))])


def softmax(logits):
    return np.exp(logits) / np.exp(logits).sum()


def onnx_model(shape, *steps, opset=17):
    """A step is (operator, inputs…, attributes). `...` is the step before; text names an edge.

    Step k is called nk, and so is its output. The input is n0.
    """
    nodes, constants = [], []
    for k, (operator, *inputs) in enumerate(steps, 1):
        attributes = inputs.pop() if inputs and isinstance(inputs[-1], dict) else {}
        edges = []
        for given in inputs:
            if given is ... or isinstance(given, str):
                edges.append(f"n{k - 1}" if given is ... else given)
            else:
                edges.append(f"c{len(constants)}")
                constants.append(numpy_helper.from_array(np.asarray(given), edges[-1]))
        nodes.append(helper.make_node(operator, edges, [f"n{k}"], f"n{k}", **attributes))
    ends = [("n0", shape), (f"n{len(steps)}", None)]
    first, last = ([helper.make_tensor_value_info(n, TensorProto.FLOAT, s)] for n, s in ends)
    opsets = [helper.make_opsetid("", opset), helper.make_opsetid("ai.onnx.ml", 1)]
    graph = helper.make_graph(nodes, "test", first, last, constants)
    return helper.make_model(graph, opset_imports=opsets, ir_version=8)


def assert_agrees_with_onnxruntime(network, model):
    onnxruntime = pytest.importorskip("onnxruntime")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    shape = [n if isinstance(n, int) else 1 for n in session.get_inputs()[0].shape]
    x = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    ours = [outputs(network, sample) for sample in x.reshape(-1, network.inputs)]
    if any("Softmax" in note for note in network.notes):
        ours = [softmax(logits) for logits in ours]
    theirs = session.run(None, {"n0": x})[0].ravel()
    np.testing.assert_allclose(np.ravel(ours), theirs, atol=1e-4 * (1 + abs(theirs).max()))
