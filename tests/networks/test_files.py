import gzip
import json
import zipfile
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import sympy

from symmorse import MLP, Graph, Input, InputError, Layer, NeuralODE, concatenate, load, save
from symmorse.files import replacing
from symmorse.networks import from_data, to_data
from symmorse.networks.readers import nnet, state_dicts

CASES = Path(__file__).parents[1] / "cases"
SAVED = [
    MLP.of([[[0.1, "1/3"], [10**200, "1e-30"]], [[1, -2.5]]], activation=["elu", {"expr": "t**3"}]),
    MLP([Layer(np.float32([[0.1]]), [2], {"name": "elu", "alpha": 0.5})], (-1, 0.5), "1/2 é"),
    MLP.symbolic([1, 2, 1]),
    NeuralODE([[1], [2]], ["-h2/2", "k*exp(h1)"], [[1, -1]], T=0.5, b_out=[3], name="flow"),
    NeuralODE([[1]], MLP.of([[[1], [2]], [[3, 4]]]), [[1]], domain="0:1"),
]
X = Input(2)
H = X.dense([[1, 2], [3, 4], [5, "a"]], activation="gelu")
TIMED = NeuralODE([[1, 0]], MLP.of([[[1, 2]], [[3]]]), [[1]], time=True)
NEW = [
    MLP.of([[["2*alpha", "-exp(2)", sympy.sqrt(2), sympy.E]]]),
    MLP.of([[[1]], [[1]]], activation="silu"),
    TIMED,
    NeuralODE([[1], [1]], Graph(X * X.apply("sin")), [[1, 1]]),
    Graph(X, name="nothing"),
    Graph((H + H.apply("tanh").apply("relu") * 0.5 + [1, 2, 3]).layer_norm()[1:] * X, "-1:1"),
    Graph(concatenate([X.clip(0, 6), H.rms_norm("1/3").sum(), X.through(TIMED)]).mean()),
]


@pytest.mark.parametrize("network", [*SAVED, *NEW], ids=str)
def test_what_is_saved_loads_again(tmp_path, network):
    save(network, tmp_path / "n.json")
    loaded = load(tmp_path / "n.json")
    assert (loaded, loaded.name) == (network, network.name)
    assert load(json.loads(json.dumps(to_data(network)))) == network


@pytest.mark.parametrize("failure", [KeyboardInterrupt, OSError])
def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path, failure):
    path = tmp_path / "n.json"
    path.write_text("old")
    with pytest.raises(failure), replacing(path) as scratch:
        scratch.write_text("half")
        raise failure
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_a_domain_is_shown_in_decimals_where_they_are_exact():
    shown = str(MLP.of([[[1, 1]]], domain=[("-3.141593", "1e300"), ("1/3", 60760)]).domain)
    assert shown == "(-3.141593, 1e+300) × (1/3, 60760)"


def test_version_2_is_written_only_where_version_1_cannot_hold_the_network():
    assert {to_data(network)["version"] for network in SAVED} == {1}
    assert {to_data(network)["version"] for network in NEW} == {2}


def test_a_typed_graph_is_the_one_built_in_python():
    text = steps(
        """{"name": "g", "W": [[1, 2], [0, 1]], "activation": "t**3"}, {"scale": 0.5, "name": "h"},
        {"sum": ["x", "h"]}, {"layer_norm": 1e-3}, {"take": [1]}"""
    )
    block = X.dense([[1, 2], [0, 1]], activation={"expr": "t**3"})
    assert load(json.loads(text)) == Graph((X + block * 0.5).layer_norm(1e-3)[1])


@pytest.mark.parametrize("text", ["t**3", "t ^ 3", '{"expr": "t**3"}'])
def test_an_activation_may_be_typed_as_a_formula(text):
    assert load({"W1": [[1]], "W2": [[1]]}, text).exact_value([2]) == (8,)


def test_saved_files_have_a_row_per_line(tmp_path):
    save(MLP.of([[[0.1, "1/3"], [1, -2]]]), tmp_path / "n.json")
    assert '  [0.1, "1/3"],\n        [1, -2]\n' in (tmp_path / "n.json").read_text()


@pytest.mark.parametrize(
    "weight", [sympy.zeta(3), sympy.Symbol("a+b"), sympy.Symbol("a b"), Fraction(1, 3**20000)]
)
def test_a_refused_save_leaves_the_old_file(tmp_path, weight):
    path = tmp_path / "n.json"
    path.write_text("old")
    with pytest.raises(InputError, match=r"layer 1: .* cannot be saved"):
        save(MLP.of([[[weight]]]), path)
    assert path.read_text() == "old"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_typed_numbers_are_exact(tmp_path, encoding):
    path = tmp_path / "n.json"
    path.write_text('{"layers": [{"W": [[0.1, 1e400, 0.30000000000000000001]]}]}', encoding)
    expected = (Fraction(1, 10), 10**400, Fraction(3 * 10**19 + 1, 10**20))
    assert load(path).layers[0].W.entries == expected


def steps(text):
    return '{"inputs": 2, "steps": [' + text + "]}"


def layer(text):
    return '{"kind": "mlp", "layers": [{' + text + "}]}"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (layer('"W": [[1]]')[:-4], "line 1, column 38.*the file ends"),
        ("[1]", "expected an object"),
        ("[" * 100_000, "nested"),
        (layer('"W": ' + "[" * 200 + "]" * 200), "nested"),
        (layer('"W": [[1]], "W": [[2]]'), "'W' is given more than once"),
        (layer('"W": [[1]], "activaton": "tanh"'), "layer 1: .*did you mean 'activation'"),
        (layer('"weights": [[1]]'), "did you mean 'W'"),
        (layer('"b": [1]'), "layer 1: the key 'W' is missing"),
        (layer('"W": [[1, 2], [3]]'), "layer 1: W: row 2: has 1 entries"),
        (layer('"W": [[NaN]]'), "row 1: 'NaN' is not a finite number"),
        (layer('"W": [[-Infinity]]'), "'-Infinity' is not a finite number"),
        (layer('"W": [["1/0"]]'), "'1/0' divides by zero"),
        (layer('"W": [[1e999999999]]'), "exponent"),
        (layer('"W": [[1e99999999999999999999999]]'), "exponent"),
        (layer(f'"W": [[{"9" * 5000}]]'), "over 4000 characters"),
        (layer(f'"W": [[0.{"1" * 3900}e-1000]]'), "written out, .* over 4000 characters"),
        ("[" + "0," * 2**22 + "0,0]", "over 4,194,304 numbers"),
        ('{"W": [[1]], "W_out": [[1]], "field": [NaN]}', "'NaN' is not allowed"),
        (layer('"W": [[true]]'), "expected a number, got True"),
        (layer('"W": [0.5]'), "row 1: expected a list of numbers, got 0.5$"),
        (layer('"W": [[1]], "activation": {"expr": "9**9**9**9"}'), "activation: .*exponent"),
        (layer('"W": [[1]], "activation": {"expr": "open(t)"}'), "not allowed"),
        (layer('"W": [[1]], "activation": {"expr": null}'), "activation"),
        (steps('{"sum": ["x", "h"]}'), "step 1: sum: 'h' is neither the input 'x' nor"),
        (steps('{"sum": ["x"]}'), "expected 2 of the names, got 1"),
        (steps('{"W": [[1], [2]]}'), "step 1: W has 1 columns for 2 values; .* transposed"),
        (steps('{"scale": 2}, {"of": "x", "scale": 3}'), "step 1: does not lead to the last"),
        (steps('{"name": "x", "scale": 2}'), "not yet a name"),
        (steps('{"scale": 2, "shift": 1}'), "'shift' does not go with 'scale'"),
        (steps('{"layernorm": 1e-5}'), "did you mean 'layer_norm'"),
        (steps('{"take": [2]}'), "take: 2 is not an entry from 0 to 1"),
        (steps('{"clip": 6}'), "clip: expected .lower, upper."),
        (steps(f'{{"take": {[0] * 10**4}}}'), "over the limit"),
        ('{"inputs": 100000, "steps": [{"scale": 2}]}', "over the limit"),
        ('{"W": [[1]], "W_out": [[1]], "field": ["t"], "time": true}', "inside the field"),
        ('{"kind": "cnn"}', "kind: .*'cnn'"),
        ('{"version": 3, "layers": []}', "version: .*got 3"),
        ('{"name": 3, "layers": []}', "name: expected text"),
        ('{"layers": [{"W": [[1]]}], "domain": [[1, 0]]}', "domain, side 1: .*reversed"),
        ('{"kind": "node", "W": [[1]], "W_out": [[1]], "field": [null]}', "field: formula 1"),
    ],
    ids=lambda text: text[:40],
)
def test_bad_json_is_refused_with_its_place(tmp_path, text, message):
    (tmp_path / "n.json").write_text(text)
    with pytest.raises(InputError, match=f"^JSON file .*n.json: .*{message}"):
        load(tmp_path / "n.json")


def test_the_cases_survive_a_round_trip():
    paths = [path for path in CASES.glob("small-*/*.json") if path.name != "expected.json"]
    assert paths
    for path in paths:
        assert from_data(to_data(load(path))) == load(path)


def test_sources_that_cannot_be_read(tmp_path):
    (tmp_path / "cut.json.gz").write_bytes(gzip.compress(b"{}" * 99)[:-9])
    (tmp_path / "huge.json.gz").write_bytes(gzip.compress(b" " * 2**20) * 65)
    refusals = {
        tmp_path / "missing.onnx": "No such file",
        tmp_path: "directory",
        tmp_path / "cut.json.gz": "cannot be read",
        tmp_path / "huge.json.gz": "over 64 MiB",
        "model.pt": "pickle.*ONNX or safetensors",
        "model.h5": "unknown format '.h5'",
        3: "expected a path",
    }
    for source, message in refusals.items():
        with pytest.raises(InputError, match=message):
            load(source)
    with pytest.raises(InputError, match="only for bare weights"):
        load(SAVED[0], "relu")
    with pytest.raises(InputError, match="cannot be written"):
        save(SAVED[0], tmp_path / "missing" / "n.json")


NNET = """// A comment
2,2,1,2,
2,2,1,
0,
{}
1,-1,
0.5,2e0,
0,
-1,
3,1,
0.25,
"""


def test_nnet_applies_its_header():
    network = nnet.parse(NNET.format("-1,0,\n9,8,\n1,2,10,\n4,2,100,"))
    assert network.domain.sides == ((-1, 9), (0, 8))
    # (9, 4) is normalised to (2, 1), which gives the neurons 1 and 2.
    assert network.exact_value([9, 4]) == (Fraction("5.25") * 100 + 10,)


def test_nnet_header_of_lone_zeros_means_none():
    network = nnet.parse(NNET.format("0,\n0,\n0,\n0,").replace("\n", "\r\n"))
    assert network == MLP.of([[[1, -1], [0.5, 2]], [[3, 1]]], [[0, -1], [0.25]], "relu")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.25,", "", "ends before layer 2, bias 1"),
        ("0.25,", "0.25,\n7,", "line 15: '7' follows"),
        ("3,1,", "3,1,4,", r"line 13 \(layer 2, row 1\): expected 2"),
        ("2e0", "x", "line 10 .*'x' is not a finite number"),
        ("\n2,2,1,\n", "\n3,2,1,\n", "2 inputs"),
        ("9,8,", "9,-8,", "side 2.*reversed"),
        ("9,8,", "inf,inf,", "bounded box"),
        ("4,2,100", "4,0,100", "range of 0"),
    ],
)
def test_bad_nnet_is_refused_with_its_line(old, new, message):
    with pytest.raises(InputError, match=message):
        nnet.parse(NNET.format("-1,0,\n9,8,\n1,2,10,\n4,2,100,").replace(old, new))


def tensors(*names, size=2):
    return {name: np.full((size, size), k + 0.1, np.float16) for k, name in enumerate(names)}


def test_state_dict_files_are_read_in_numeric_order(tmp_path):
    weights = tensors("net.10.weight", "net.2.weight", "net.0.weight")
    first, second, third = reversed(weights.values())
    weights["net.2.bias"] = np.float32([1, 0.1])
    expected = MLP.of([first, second, third], [None, weights["net.2.bias"], None], "softplus")
    safetensors.numpy.save_file(weights, tmp_path / "m.safetensors")
    np.savez_compressed(tmp_path / "m.npz", **weights)
    for source in (weights, tmp_path / "m.safetensors", tmp_path / "m.npz"):
        assert load(source, "softplus") == expected
        with pytest.raises(InputError, match="--activation"):
            load(source)


def test_bfloat16_is_read_exactly(tmp_path):
    header = b'{"weight": {"dtype": "BF16", "shape": [1, 2], "data_offsets": [0, 4]}}'
    content = len(header).to_bytes(8, "little") + header + bytes([0xCD, 0x3D, 0x00, 0xC0])
    (tmp_path / "m.safetensors").write_bytes(content)
    assert load(tmp_path / "m.safetensors").layers[0].W.entries == (Fraction(205, 2048), -2)
    (tmp_path / "m.safetensors").write_bytes(content[:-1])
    with pytest.raises(InputError, match="cut short"):
        load(tmp_path / "m.safetensors")


@pytest.mark.parametrize(
    "names",
    [
        ("W1", "W2", "W10"),
        ("fc1.weight", "fc2.weight", "classifier.weight"),
        ("input_layer.weight", "hidden.0.weight", "head.weight"),
        ("dense/kernel:0", "dense_1/kernel:0"),
    ],
)
def test_names_fix_the_order(names):
    weights = tensors(*names)
    assert load(dict(sorted(weights.items())), "tanh") == MLP.of(list(weights.values()))


def test_shapes_fix_the_order_and_kernels_are_transposed():
    weights = {"decoder.kernel": np.ones((3, 1)), "encoder.kernel": np.ones((2, 3))}
    assert load(weights, "tanh").layer_widths == (2, 3, 1)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (tensors("decoder.weight", "encoder.weight"), "fix the order"),
        (tensors("b.0.in.w", "b.0.out.w", "b.1.in.w", "b.1.out.w"), "fix the order"),
        (tensors("0.weight", "1.running_mean"), "'1.running_mean' belongs to a batch norm"),
        (tensors("0.weight", "1.gamma"), "'1.gamma' is not the weight"),
        ({"0.weight": np.ones((1, 2**18 + 1))}, "'0.weight': has 262,145 values"),
        (tensors("0.weight", "1.bias"), "'1.bias' has no weight"),
        (tensors("W1") | tensors("W2", size=3), "'W2' has 3 columns"),
        ({"0.weight": np.ones((1, 1, 3, 3))}, "'0.weight': W: expected a matrix"),
        ({"0.weight": np.array([["a"]])}, "'0.weight'.*not numbers"),
    ],
)
def test_state_dicts_are_never_guessed(weights, message):
    with pytest.raises(InputError, match=message):
        load(weights, "tanh")


def test_npz_never_unpickles_or_expands_hugely(tmp_path, monkeypatch):
    path = tmp_path / "m.npz"
    np.savez(path, W=np.array([[Fraction(1)]], object))
    with pytest.raises(InputError, match="'W' cannot be read"):
        load(path)
    with zipfile.ZipFile(path, "w") as archive, archive.open("W.npy", "w") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**8, 10**8)}
        np.lib.format.write_array_header_1_0(file, header)
    with pytest.raises(InputError, match="'W' cannot be read"):
        load(path)
    monkeypatch.setattr(state_dicts, "MAX_BINARY_BYTES", 2**20)
    np.savez_compressed(path, W=np.zeros((512, 512)))
    with pytest.raises(InputError, match="over 1 MiB"):
        load(path)


def test_the_places_of_a_container_give_the_order_whatever_they_hold():
    keys = ["10.weight", "2.l.weight", "0.l.weight", "1.weight"]
    network = load({key: [[int(key.partition(".")[0])]] for key in keys}, "tanh")
    assert [layer.W[0, 0] for layer in network.layers] == [0, 1, 2, 10]


def test_safetensors_restores_a_repeated_layer_and_refuses_a_tied_matrix(tmp_path):
    path, arrays = tmp_path / "m.safetensors", {"0.weight": 2 * np.eye(1), "0.bias": np.ones(1)}
    shared = {"format": "pt", "2.weight": "0.weight", "2.bias": "0.bias"}
    safetensors.numpy.save_file(arrays, path, shared)
    assert load(path, "relu").exact_value([1]) == (7,)
    safetensors.numpy.save_file(arrays, path, {"2.weight": "0.weight"})
    with pytest.raises(InputError, match=r"'2\.weight' is tied to '0\.weight'"):
        load(path, "relu")


def test_nnet_may_repeat_its_last_size_but_add_no_other():
    text = "1,1,1,1\n1,1,{}\n0\n0\n0\n0\n0\n3\n4\n"
    assert nnet.parse(text.format(1)).exact_value([2]) == (10,)
    with pytest.raises(InputError, match="expected 2 between commas"):
        nnet.parse(text.format(5))
