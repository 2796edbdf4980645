import contextlib
import gzip
import math

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from symmorse import InputError, load
from tests.oracles.readers import assert_agrees_with_onnxruntime, onnx_model, outputs

RANDOM = np.random.default_rng(0)


def w(*shape):
    return RANDOM.normal(size=shape).astype(np.float32)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("onnx") / "model.onnx"

    def read(model):
        path.write_bytes(model if isinstance(model, bytes) else model.SerializeToString())
        return load(path)

    return read


TANH, DENSE = ("Tanh", ...), ("MatMul", ..., w(3, 3))
NORM = ("BatchNormalization", ..., w(3), w(3), w(3), w(3) ** 2)
SCALER = {"domain": "ai.onnx.ml", "offset": [1.0, 2.0, 3.0], "scale": [0.1, 2.0, -1.0]}
READABLE = {
    "gemm": (["N", 3], [("Gemm", ..., w(2, 3), w(2), {"transB": 1, "alpha": 0.3, "beta": -2.0})]),
    "transA": ([3, "N"], [("Gemm", ..., w(3, 2), w(1, 1), {"transA": 1}), TANH]),
    "columns": ([3, 1], [("Gemm", w(2, 3), ..., w(2, 1)), TANH, ("MatMul", w(4, 2), ...)]),
    "vectors": ([3], [("MatMul", w(2, 3), ...), TANH, ("MatMul", ..., w(2))]),
    "normalised": ([1, 3], [("Sub", w(3), ...), ("Div", ..., w(3)), DENSE, ("Mul", w(1), ...)]),
    "scaler": (["N", 3], [("Scaler", ..., SCALER), DENSE]),
    "norms": (["N", 3], [NORM, DENSE, NORM, TANH, NORM, DENSE, TANH, NORM]),
    "channel norm": (["N", 3, 3], [NORM, ("Flatten", ...), ("MatMul", ..., w(9, 2))]),
    "activations": (
        ["N", 3],
        [DENSE, ("Elu", ..., {"alpha": 0.7}), ("Selu", ...), DENSE, ("PRelu", ..., w(3))],
    ),
    "more activations": (
        ["N", 3],
        [("LeakyRelu", ...), ("Abs", ...), ("Neg", ...), ("Softplus", ...), ("Sigmoid", ...)],
    ),
    "clip": (["N", 3], [DENSE, ("Clip", ..., np.float32(0)), ("Dropout", ...), ("Sin", ...)]),
    "widest clip": (["N", 3], [("Clip", ..., np.float32(0), np.finfo(np.float32).max)]),
    "sums": (["N", 3], [("Sum", ...), DENSE, ("Sum", w(3), ..., w(1))]),
    "softmax": (["N", 3], [DENSE, ("Softmax", ...), ("Identity", ...)]),
    "fixed batch": ([5, 3], [DENSE, ("Reshape", ..., [5, -1]), ("Add", ..., w(3)), TANH]),
    "not a batch": ([2, 3], [DENSE, ("Add", ..., w(2, 3)), ("Transpose", ...)]),
    "rows treated differently": ([2, 3], [DENSE, ("Add", ..., w(2, 3))]),
    "selection": (
        ["N", 3],
        [DENSE, TANH, ("Mul", ..., w(3)), ("Gather", ..., [2, 0, 2], {"axis": 1})],
    ),
    "slice": (["N", 4], [("Slice", ..., [-1], [-9], [1], [-2]), ("Unsqueeze", ..., [0]), TANH]),
    "computed shape": (
        ["N", 1, 3],
        [
            ("Shape", ...),
            ("Slice", ..., [0], [1]),
            ("Concat", ..., [-1], {"axis": 0}),
            ("Reshape", "n0", ...),
            ("Cast", ..., {"to": 1}),
            DENSE,
        ],
    ),
    "skip": (
        [2, 3],
        [DENSE, TANH, ("Add", ..., "n0"), ("Sub", "n1", ...), ("Mean", ..., "n0", w(3))],
    ),
    "joined": (
        [2, 3],
        [DENSE, TANH, ("Concat", ..., w(2, 1) * 0, "n0", {"axis": -1}), ("Sin", ...)],
    ),
    "split": (
        ["N", 3],
        [("Split", ..., [3], {"axis": 1}), ("Mul", ..., "n0"), ("Pow", ..., np.float32(3))],
    ),
    "quotient": (
        ["N", 3],
        [("Exp", ...), ("Div", "n0", ...), ("Max", ..., "n0", w(3)), ("Softsign", ...)],
    ),
    "reductions": (
        [2, 3, 3],
        [
            ("ReduceMax", ..., {"axes": [1]}),
            ("Mul", ..., "n0"),
            ("ReduceL2", ..., {"axes": [-1], "keepdims": 0}),
        ],
    ),
    "across the batch": ([2, 3], [("ReduceMean", ..., {"axes": [0]}), ("Sub", "n0", ...)]),
    "layer norm": ([2, 2, 3], [("LayerNormalization", ..., w(3), w(3), {"epsilon": 0.1})]),
    "instance norm": (["N", 2, 3], [("InstanceNormalization", ..., w(2), w(2))]),
    "two-sided clip": (
        ["N", 3],
        [("Clip", ..., np.float32(-0.2), np.float32(0.3)), ("HardSwish", ...)],
    ),
    "reversed clip": (["N", 3], [("Clip", ..., np.float32(0.3), np.float32(-0.2))]),
    "padded": (
        ["N", 4],
        [("Pad", ..., [0, 2, 0, -1], np.float32(0.5)), ("Tile", ..., [1, 2]), TANH],
    ),
    "elements": (
        ["N", 3],
        [
            ("GatherElements", ..., [[2, 0]], {"axis": 1}),
            TANH,
            ("ScatterElements", "n0", [[1, -1]], ..., {"axis": 1}),
        ],
    ),
    "reflected": (["N", 4], [("Pad", ..., [0, 2, 0, 1], {"mode": "reflect"}), ("Celu", ...)]),
    "einsum": (
        ["N", 3],
        [DENSE, ("Einsum", "n0", w(3, 2, 3), ..., {"equation": "...i,ikj,...j->...k"})],
    ),
    "grouped": (
        ["N", 4, 3],
        [("Conv", ..., w(6, 2, 2), w(6), {"group": 2}), ("GlobalAveragePool", ...)],
    ),
    "positive weights": (
        ["N", 3],
        [("Softplus", w(3, 3)), ("Softmax", ...), ("MatMul", "n0", ...)],
    ),
    "computed weights": (
        ["N", 3],
        [
            ("Constant", {"value": onnx.numpy_helper.from_array(w(2, 3).astype(np.float16))}),
            ("Cast", ..., {"to": 1}),
            ("Transpose", ...),
            ("MatMul", "n0", ...),
        ],
    ),
}


@pytest.mark.parametrize("name", READABLE)
def test_operators_agree_with_onnxruntime(read, name):
    shape, steps = READABLE[name]
    model = onnx_model(shape, *steps)
    assert_agrees_with_onnxruntime(read(model), model)


@st.composite
def image_models(draw):
    shape = [draw(st.sampled_from(["N", 1, 2])), *(draw(st.integers(3, 4)) for _ in range(3))]
    order = [0, *draw(st.permutations([1, 2, 3]))]
    channels = shape[order[1]]
    pair = st.lists(st.integers(1, 2), min_size=2, max_size=2)
    attributes = {"strides": draw(pair)}
    mode = draw(st.sampled_from(["NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"]))
    attributes["auto_pad"] = mode
    if mode == "NOTSET":
        attributes |= {"dilations": draw(pair), "pads": [n - 1 for n in draw(pair) + draw(pair)]}
    return onnx_model(
        shape,
        ("Transpose", ..., {"perm": order}),
        ("Sub", ..., w(channels, 1, 1)),
        ("Conv", ..., w(3, channels, *draw(pair)), w(3), attributes),
        NORM,
        TANH,
        ("Transpose", ..., {"perm": draw(st.permutations(range(4)))}),
    )


@given(image_models())
def test_convolutions_and_transposes_agree_with_onnxruntime(read, model):
    assert_agrees_with_onnxruntime(read(model), model)


def test_scales_fold_into_their_neighbours_and_floats_stay_arrays(read):
    network = read(onnx_model([4, 3], ("Mul", ..., w(3)), DENSE, TANH, ("Add", ..., w(3)), DENSE))
    assert network.layer_widths == (3, 3, 3)
    assert all(layer.W.is_stored_floats for layer in network.layers)


def test_rounding_is_reported_only_where_it_happens(read):
    def notes(variance):
        step = (*NORM[:-1], np.full(3, variance, np.float32), {"epsilon": 0.0})
        return " ".join(read(onnx_model([1, 3], DENSE, step)).notes)

    assert "rounded" in notes(2)
    assert "rounded" not in notes(2.25)


@pytest.mark.parametrize(("shape", "transposed"), [([3], 1), ([1, 2, 3], 0), ([1, 3, 2], 1)])
def test_gemm_of_any_rank_from_operator_set_29(read, shape, transposed):
    weights, bias, x = w(3, 4), w(4), w(*shape)
    step = ("Gemm", ..., weights, bias, {"transA": transposed})
    expected = (x.swapaxes(-1, -2) if transposed and x.ndim > 1 else x) @ weights + bias
    ours = outputs(read(onnx_model(shape, step, opset=29)), x)
    np.testing.assert_allclose(ours, expected.ravel(), atol=1e-5)
    with pytest.raises(InputError, match="needs matrices"):
        read(onnx_model(shape, step))


def test_old_broadcast_and_initializers_listed_as_inputs(read):
    bias, weights = w(2), w(4, 1)
    add = ("Add", ..., bias, {"broadcast": 1, "axis": 1})
    flatten = ("Reshape", ..., {"shape": [0, -1]})
    model = onnx_model([1, 2, 2], add, flatten, ("Gemm", ..., weights, {"broadcast": 1}), opset=4)
    model.graph.input.append(onnx.helper.make_tensor_value_info("c0", 1, [2]))
    x = w(2, 2)
    expected = (x + bias[:, None]).ravel() @ weights
    assert math.isclose(outputs(read(model), x)[0], expected[0], abs_tol=1e-5)


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([("Greater", ..., np.float32(0)), ("Where", ..., "n0", w(3))], "node 'n2'.*comparison"),
        ([("RandomNormal", {"shape": [3]}), ("Add", "n0", ...)], "node 'n1' .RandomNormal"),
        ([("ConstantOfShape", [10**6, 10**6]), ("Add", "n0", ...)], "over the limit"),
        ([("Expand", ..., [10**6, 10**6, 3])], "over the limit"),
        ([("Binarizer", ..., {"domain": "ai.onnx.ml"})], "multilabel"),
        ([("Hardmax", ...)], "node 'n1' .Hardmax.*cannot be read"),
        ([("Relu", ..., {"domain": "other"})], "cannot be read"),
        ([("Softmax", ...), DENSE], "node 'n2'.*follows a Softmax"),
        ([("Softmax", ...), ("Gather", ..., [0], {"axis": 1})], "follows a Softmax"),
        ([("Softmax", ..., {"axis": 0})], "acts on 1 of the 3"),
        ([("PRelu", w(3), ...)], "first input"),
        ([("Pow", w(3), ...)], "exponent that depends"),
        ([("Div", ..., np.float32(0))], "by zero"),
        ([("Cast", ..., {"to": 7})], "not a float"),
        ([("MatMul", ..., w(4, 2))], "takes 4 values, but 3"),
        ([("MatMul", ..., w(3, 2) * np.nan)], "nan"),
        ([("Add", ..., "missing")], "'missing' is not defined"),
        ([("Reshape", ..., [2, 2])], "node 'n1'.*invalid"),
        ([(*NORM[:-1], -(w(3) ** 2) - 1)], "variance.*positive"),
        ([(*NORM, {"training_mode": 1})], "training mode"),
    ],
)
def test_what_is_not_a_network_is_refused_by_node(read, steps, message):
    with pytest.raises(InputError, match=f"ONNX file .*{message}"):
        read(onnx_model(["N", 3], *steps))


@pytest.mark.parametrize("shape", [[1, 10**12], [10**9, 10**9], [1, 10**5], ["N", "M"], None])
def test_unknown_and_huge_inputs_are_refused(read, shape):
    with pytest.raises(InputError, match=r"over the limit|unknown size"):
        read(onnx_model(shape, TANH))


@given(st.sampled_from(sorted(READABLE)), st.data())
def test_damaged_files_raise_only_input_errors(read, name, data):
    shape, steps = READABLE[name]
    content = bytearray(onnx_model(shape, *steps).SerializeToString())
    with pytest.raises(InputError):
        read(bytes(content[: data.draw(st.integers(0, len(content) - 30))]))
    for _ in range(data.draw(st.integers(1, 3))):
        content[data.draw(st.integers(0, len(content) - 1))] = data.draw(st.integers(0, 255))
    with contextlib.suppress(InputError):
        read(bytes(content))


@pytest.mark.parametrize("kind", ["FLOAT", "DOUBLE", "FLOAT16", "BFLOAT16", "INT8", "INT64"])
@pytest.mark.parametrize("raw", [False, True])
def test_tensors_are_decoded_as_onnx_decodes_them(read, kind, raw):
    number = getattr(onnx.TensorProto, kind)
    weights = (9 * w(3, 2)).astype(onnx.helper.tensor_dtype_to_np_dtype(number))
    tensor = onnx.helper.make_tensor("c0", number, (3, 2), weights, raw)
    model = onnx_model([1, 3], DENSE)
    model.graph.initializer[0].CopyFrom(tensor)
    expected = onnx.numpy_helper.to_array(tensor).astype(np.float64).T
    assert np.array_equal(read(model).layers[0].W.floats, expected)


def test_training_mode_is_refused_in_older_operator_sets(read):
    with_statistics = onnx_model(["N", 3], NORM, opset=13)
    with_statistics.graph.node[0].output.extend(["mean", "variance", "a", "b"])
    for model in (with_statistics, onnx_model(["N", 3], ("Dropout", ...), opset=6)):
        with pytest.raises(InputError, match="training mode"):
            read(model)


def test_a_label_does_not_make_a_hidden_layer_the_output(read):
    model = onnx_model(["N", 3], DENSE, TANH, DENSE, ("ArgMax", ..., {"axis": 1}))
    model.graph.output.append(onnx.helper.make_empty_tensor_value_info("n3"))
    assert read(model).layer_widths == (3, 3, 3)
    model.graph.output[1].name = "n2"
    with pytest.raises(InputError, match="needs one output"):
        read(model)


@pytest.mark.parametrize(("opset", "gamma"), [(5, 1.0507), (6, 1.05070102214813232421875)])
def test_the_defaults_of_selu_changed_in_operator_set_6(read, opset, gamma):
    network = read(onnx_model(["N", 1], ("Selu", ...), opset=opset))
    assert network.exact_value([1]) == (float(np.float32(gamma)),)


def test_a_division_of_integers_is_refused(read):
    model = onnx_model(["N", 3], ("Abs", ...), ("Div", "n0", ...))
    model.graph.input[0].type.tensor_type.elem_type = onnx.TensorProto.INT64
    with pytest.raises(InputError, match="'n2': computes in integers"):
        read(model)


def test_a_cast_to_half_precision_is_noted(read):
    assert "float16" in " ".join(read(onnx_model(["N", 3], ("Cast", ..., {"to": 10}))).notes)


def gelu(divisor):
    one, half = np.float32(1), np.float32(0.5)
    gate = [("Div", ..., np.float32(divisor)), ("Erf", ...), ("Add", ..., one)]
    return [*gate, ("Mul", "n1", ...), ("Mul", ..., half)]


def normalised(x, epsilon, mean="ReduceMean"):
    total = [("Pow", x, np.float32(2)), (mean, ...)]
    return [*total, ("Add", ..., np.float32(epsilon)), ("Sqrt", ...), ("Div", x, ...)]


CENTRED = [("ReduceMean", ..., {"axes": [-1]}), ("Sub", "n1", ...)]


@pytest.mark.parametrize(
    ("steps", "described"),
    [
        (gelu(2**0.5), "3-3-3 gelu MLP"),
        (gelu(1.4), "3-3-3 erf(t) network with 1 product"),
        ([("Sigmoid", ...), ("Mul", ..., "n1")], "3-3-3 silu MLP"),
        ([("Sigmoid", ...), ("Mul", ..., "n0")], "3-3-3 sigmoid network with 1 product"),
        ([("Softplus", ...), TANH, ("Mul", "n1", ...)], "3-3-3 mish MLP"),
        ([*CENTRED, *normalised("n3", 0.1)], "3-3-3 network with 1 LayerNorm"),
        (normalised("n1", 0.1), "3-3-3 network with 1 RMSNorm"),
        (
            normalised("n1", 0.1, "ReduceSum"),
            "3-3-3 square, t**(-1/2) network with 1 product",
        ),
        ([("Relu", ...), ("Min", ..., np.float32(0.5))], "3-3-3 network with 1 clip"),
    ],
)
def test_steps_that_are_written_out_are_recognised_only_when_they_fit(read, steps, described):
    model = onnx_model(["N", 3], DENSE, *steps, DENSE, opset=13)
    assert str(read(model)) == described
    assert_agrees_with_onnxruntime(read(model), model)


def test_gzip_and_external_data(read, tmp_path):
    model = onnx_model(["N", 3], DENSE, TANH, ("MatMul", ..., w(3, 1)))
    expected = read(model)
    (tmp_path / "m.onnx.gz").write_bytes(gzip.compress(model.SerializeToString()))
    assert load(tmp_path / "m.onnx.gz") == expected

    folder = tmp_path / "model"
    folder.mkdir()
    path = folder / "m.onnx"
    onnx.save(model, path, save_as_external_data=True, location="data", size_threshold=0)
    assert load(path) == expected

    (folder / "data").rename(tmp_path / "data")
    (folder / "link").symlink_to(tmp_path / "data")
    (folder / "short").write_bytes(b"1234")
    outside = dict.fromkeys(["../data", str(tmp_path / "data"), "link"], "outside")
    for location, message in (outside | {"data": "not a file", "short": "4 bytes"}).items():
        model.graph.initializer[0].external_data[0].value = location
        path.write_bytes(model.SerializeToString())
        with pytest.raises(InputError, match=message):
            load(path)
