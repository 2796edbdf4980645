"""Coq accepts the exports, finds in them the statements that we mean, and rejects false ones."""

import re
import shutil
import subprocess
from fractions import Fraction
from itertools import pairwise
from random import Random

import pytest

import symmorse
from symmorse.certificates import certificate, export_coq
from tests.commands import CASES, run
from tests.oracles.readers import outputs

pytestmark = pytest.mark.skipif(
    not shutil.which("coqc"), reason="needs coqc, with the libraries Coquelicot and Interval"
)

REALS = {
    "ClassicalDedekindReals.sig_forall_dec",
    "ClassicalDedekindReals.sig_not_dec",
    "Classical_Prop.classic",
    "functional_extensionality_dep",
}
MACHINE_NUMBERS = ("Uint63.", "PrimInt63.", "PrimFloat.", "FloatAxioms.")

BOX = {
    "layers": [
        {"W": [[1, "1/3"], [-2, 1], [1, 3]], "b": [0, "1/7", -1], "activation": "elu"},
        {"W": [[1, -1, 2]]},
    ],
    "domain": [[-1, 1], ["-1/3", 2]],
}
BUMP = {
    "layers": [
        {"W": [[1], [1]], "b": [1, -1], "activation": "tanh"},
        {"W": [[1, -1]]},
    ],
    "domain": [[-3, 3]],
}


def random_network(seed, widths, activation, scale=1.5, radius=3):
    random = Random(seed)
    layers = [
        {
            "W": [[random.gauss(0, scale) for _ in range(n)] for _ in range(m)],
            "b": [random.gauss(0, scale) for _ in range(m)],
            "activation": activation,
        }
        for n, m in pairwise(widths)
    ]
    del layers[-1]["activation"]
    return {"layers": layers, "domain": radius and [[-radius, radius]]}


def exported(folder, case, **options):
    source = CASES / f"{case}.json" if isinstance(case, str) else case
    data = certificate(symmorse.analyze(symmorse.load(source), **options))
    export_coq(data, folder / "proof.v")
    return (folder / "proof.v").read_text("utf-8")


def coqc(folder, text):
    (folder / "proof.v").write_text(text, "utf-8")
    command = ["coqc", "proof.v"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=600)


def accept(folder, text, *commands):
    assert not re.search(r"\b(Admitted|admit|Axiom|Parameter|Conjecture|Unset)\b", text)
    done = coqc(folder, "\n".join([text, *commands]))
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def assumptions(printed):
    assert printed.startswith("Axioms:")
    return set(re.findall(r"^([\w.']+)(?: :|$)", printed, re.M))


def test_a_nowhere_zero_gradient(tmp_path):
    printed = accept(
        tmp_path,
        exported(tmp_path, "small-morse/kk-3-17"),
        """Goal forall x1 x2 x3,
             run network (point [x1; x2; x3]) O
             = tanh (x1 + 2*x2 + 3*x3 + 1) - 2 * tanh (x2 - x3 - 1).
           Proof.
             intros. cbv - [Rplus Rminus Rmult Rdiv IZR tanh].
             ring_simplify (1 * x1 + (2 * x2 + (3 * x3 + 0))) (0 * x1 + (1 * x2 + (-1 * x3 + 0))).
             rewrite !Rcomplements.Rdiv_1. replace (x2 - x3 + -1) with (x2 - x3 - 1) by lra. lra.
           Qed.""",
        """Definition it : forall x, exists v d,
             is_derive (fun t => run network (fun i => x i + t * v i) O) 0 d /\\ d <> 0
           := gradient_is_nowhere_zero.""",
        "Print Assumptions it.",
    )
    assert {a for a in assumptions(printed) if not a.startswith(MACHINE_NUMBERS)} <= REALS


@pytest.mark.parametrize(("name", "inputs"), [("lp-18", 2), ("lp-20", 1)])
def test_the_counterexamples(name, inputs, tmp_path):
    xs = ["x", "y"][:inputs]
    printed = accept(
        tmp_path,
        exported(tmp_path, f"small-regions/{name}-counterexample"),
        f"""Definition it : ~ path_connected_{inputs} (fun {" ".join(xs)} =>
              let out := run network (point [{"; ".join(xs)}]) in
              forall j, (j < 2)%nat -> j <> O -> out j < out O) := class0_is_not_path_connected.""",
        "Print Assumptions it.",
    )
    assert assumptions(printed) <= REALS


def test_all_critical_points_of_a_curve(tmp_path):
    text = exported(tmp_path, "morse/wave-1-8-tanh")
    printed = accept(tmp_path, text, "Print Assumptions critical_points.")
    assert {a for a in assumptions(printed) if not a.startswith(MACHINE_NUMBERS)} <= REALS
    statement = text[text.index("Theorem critical_points") :].partition("Proof.")[0]
    ranges = re.findall(r"\((\S+) <= c\d <= (\S+) .* Derive_n f 2 c\d ([<>]) 0", statement)
    found = symmorse.critical_points(symmorse.load(CASES / "morse/wave-1-8-tanh.json")).points
    for (low, high, sign), point in zip(ranges, sorted(found, key=lambda p: p.x), strict=True):
        assert float(low) < point.x[0] < float(high) < float(low) + 1e-7
        assert sign == "><"[point.index]
    assert "forall x, -4 < x < 4 -> Derive f x = 0 ->\n    x = c1 \\/ x = c2" in statement


def test_the_network_in_coq_is_the_network(tmp_path):
    sigmas = ["tanh", "sigmoid", "softplus", "relu", "identity", "leaky_relu", "elu"]
    data = random_network(0, [2, 8, 2], [*sigmas, {"name": "elu", "alpha": "2/3"}])
    data["layers"][0]["W"][0][0] = "-1/3"
    network, checks = symmorse.load(data), []
    for x in ([Fraction(1, 3), -2], [Fraction(-1, 3), 2]):
        for k, y in enumerate(outputs(network, x)):
            checks.append(
                f"""Goal Rabs (run network (point [{x[0]}; {x[1]}]) {k}%nat - ({y:.12f})) <= 1e-9.
                Proof. rewrite run_run0.
                cbv - [Rplus Rminus Rmult Rdiv Ropp Rinv Rabs Rle IZR exp ln].
                interval. Qed."""
            )
    ranks = certificate(symmorse.analyze(network, timeout=0))
    export_coq(ranks, tmp_path / "ranks.v")
    text = (tmp_path / "ranks.v").read_text("utf-8")
    definition = "Definition network := [layer1; layer2]."
    accept(tmp_path, text, "From Interval Require Import Tactic.", definition, *checks)


@pytest.mark.slow
@pytest.mark.parametrize(("theorem", "seed"), [("LP-18", 4), ("LP-20", 3)])
def test_a_counterexample_fresh_from_a_search(theorem, seed, tmp_path):
    file, proof = tmp_path / "c.json", tmp_path / "proof.v"
    assert run("search", theorem, "--seed", seed, "--certificate", file).status == 1
    assert "_is_not_path_connected" in run("export", file, "--coq", proof).out
    accept(tmp_path, proof.read_text("utf-8"))


NEAR_WALL = {**BUMP, "domain": [["-1e-17", 3]]}
SATURATED = {
    "layers": [
        {"W": [[1], [1], [400]], "b": [1, -2, -2000], "activation": "tanh"},
        {"W": [[1, -1, 1]]},
    ],
    "domain": [[-3, 3]],
}
STRETCHED = {
    "layers": [{"W": [["1e-30"], ["1e-30"]], "b": [1, -2], "activation": "tanh"}, {"W": [[1, -1]]}],
    "domain": [["-3e30", "3e30"]],
}
RAMP = {"layers": [{"W": [[1, 2], [0, 1], [1, 1]], "activation": {"expr": "t**3"}}]}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("case", "options", "lines"),
    [
        (random_network(1, [1, 8, 8, 1], "tanh", 1), {}, ["x = c1"]),
        (random_network(2, [1, 5, 3], ["softplus", "sigmoid"] * 2 + ["tanh"]),
         {"output": "2-0"},
         ["run scalar x 0%nat = run network x 2%nat - run network x 0%nat", "x = c1"]),
        (NEAR_WALL, {}, ["-0.00000000000000001 < c1"]),
        (STRETCHED, {}, ["x = c1"]),
        (SATURATED, {"level": "1/3"},
         ["x = c1", "run classifier x 0%nat = 1 / 3", "~ path_connected_1 class0"]),
        (BOX, {}, ["-1 <= x1 <= 1 -> -1 / 3 <= x2 <= 2 ->\n  gradient_is_not_zero"]),
        (random_network(0, [6, 4, 4, 2], "softplus"), {"output": 1}, ["nowhere_zero :"]),
        (random_network(2, [2, 8, 8, 3], "relu"), {}, ["~ path_connected_2"]),
        (random_network(5, [2, 6, 3], "tanh"), {}, ["~ path_connected_2"]),
        (RAMP, {}, ["full_rank affine_part1"]),
    ],
    ids=["deep", "difference", "wall", "far", "level", "box", "pyramid", "relu", "tanh", "formula"],
)  # fmt: skip
def test_other_networks(case, options, lines, tmp_path):
    text = exported(tmp_path, case, **options)
    assert [line for line in lines if line not in text.partition("* The network *")[2]] == []
    accept(tmp_path, text)


def test_two_points_without_a_path(tmp_path):
    file, proof = tmp_path / "c.json", tmp_path / "proof.v"
    case = CASES / "small-regions/trap-tie-separates.json"
    ends = [piece.point for piece in symmorse.decision_regions(symmorse.load(case)).components]
    start, end = (",".join(map(str, x)) for x in ends[:2])
    run("path", case, f"--from={start}", f"--to={end}", "--certificate", file)
    assert "_is_not_path_connected" in run("export", file, "--coq", proof).out
    accept(tmp_path, proof.read_text("utf-8"))


THRESHOLD = {**BUMP, "layers": [BUMP["layers"][0], {"W": [[1, -1], [0, 0]], "b": [0, 1]}]}
THIRD_NEURON = {"(-1)]": "(-1); Neuron Tanh [20]%Z (-50)]", "[1; -1]%Z": "[1; -1; 1]%Z"}
CANCELLING = {"[21; 63]%Z (-21)": "[21; 7]%Z (0)", "[1; -1; 2]%Z": "[1; 0; -1]%Z"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("case", "changes", "failing"),
    [
        ("small-morse/kk-3-17", {"[0; 1; -1]%Z": "[2; 4; 6]%Z"}, "layer1_onto"),
        ("small-morse/kk-3-17", {"Neuron Tanh": "Neuron (Leaky 0)"}, "nowhere_zero"),
        ("small-regions/lp-18-counterexample", {"1]%Z (1)": "1]%Z (-1)"}, "class0_edge1"),
        (BUMP, {"f 2 c < 0": "f 2 c > 0", "_refl false": "_refl true"}, "point_c1"),
        (BUMP, THIRD_NEURON, "gap1"),
        (BOX, CANCELLING, "on_the_box"),
        (THRESHOLD, {"[0; 0]%Z (1)": "[0; 0]%Z (2)"}, "class1_gap"),
    ],
    ids=["rank", "relu", "connected", "index", "another point", "box", "smooth class"],
)
def test_coq_rejects_a_false_claim(case, changes, failing, tmp_path):
    library, mark, own = exported(tmp_path, case).partition("(** * The network *)")
    for old, new in changes.items():
        assert old in own
        own = own.replace(old, new)
    text = library + mark + own
    done = coqc(tmp_path, text)
    assert done.returncode == 1
    before = text.splitlines()[: int(re.search(r"line (\d+)", done.stderr)[1])]
    assert re.findall(r"^(?:Lemma|Theorem) (\w+)", "\n".join(before), re.M)[-1].endswith(failing)
