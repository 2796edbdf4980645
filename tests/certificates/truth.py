"""Whether a claim is true, by means that share nothing with the checker.

Ranks and widths come from the engines, classes from linear programmes on every polyhedron, and
derivatives from differences of 150-digit values. Each function asserts; a sample can only refute.
"""

import json
from fractions import Fraction
from functools import cache, lru_cache, reduce
from itertools import combinations, pairwise
from operator import matmul
from random import Random

import mpmath
import numpy as np
import sympy

from symmorse import MLP, Layer, Matrix, morse
from symmorse.budget import Budget
from symmorse.networks import architecture, from_data, normal_form
from symmorse.statements import apply, theorem_named
from symmorse.topology import betti_numbers, extrema
from tests.oracles.polyhedra import Polyhedra, holds_segment
from tests.oracles.sampled_critical_points import sampled_points

mp = mpmath.mp.clone()
mp.dps = 150
STEP, ZERO = mp.mpf(10) ** -45, mp.mpf(10) ** -50
NAMED = {
    "tanh": mp.tanh,
    "sigmoid": lambda t: 1 / (1 + mp.exp(-t)),
    "softplus": lambda t: mp.log1p(mp.exp(t)),
}


def exact(values):
    return [Fraction(str(value)) for value in values]


def real(value):
    value = Fraction(str(value))
    return mp.mpf(value.numerator) / value.denominator


@cache
def function_of(sigma):
    if sigma.negative_slope is not None:
        slope = real(sigma.negative_slope)
        return lambda t: t if t > 0 else slope * t
    if sigma.name == "elu":
        return lambda t: t if t > 0 else real(sigma.alpha) * mp.expm1(t)
    t = sympy.Symbol("t", real=True)
    names = {name: getattr(mp, name) for name in ("exp", "log", "sin", "cos", "erf", "tanh", "pi")}
    return NAMED.get(sigma.name) or sympy.lambdify(
        t, sigma.formula(t), [{**names, "mpf": mp.mpf, "sqrt": mp.sqrt}, "mpmath"]
    )


class Map:
    """A network in 150 digits."""

    def __init__(self, network):
        self.layers = [
            [
                ([*map(real, row)], real(b), function_of(sigma))
                for row, b, sigma in zip(k.W.rows, k.b.entries, k.sigmas, strict=True)
            ]
            for k in network.layers
        ]

    def __call__(self, h):
        for layer in self.layers:
            h = [sigma(mp.fdot(row, h) + b) for row, b, sigma in layer]
        return h

    def gradient(self, x):
        return _differences(lambda y: self(y)[0], x)

    def hessian(self, x):
        return mp.matrix([*_differences(lambda y: mp.matrix(self.gradient(y)), x, list)])

    def critical_point_near(self, x):
        for _ in range(6):
            step = mp.lu_solve(self.hessian(x), self.gradient(x))
            x = [t - change for t, change in zip(x, step, strict=True)]
            if mp.norm(step) < 1e-30:
                return x
        raise AssertionError("Newton's method finds no critical point")


def _differences(function, x, kind=lambda value: value):
    def moved(axis, by):
        return function([t + by * (i == axis) for i, t in enumerate(x)])

    return [kind((moved(i, STEP) - moved(i, -STEP)) / (2 * STEP)) for i in range(len(x))]


class Truth:
    def __init__(self, header):
        network = header.get("network")
        if network and network.get("kind") == "node":  # No verified claim concerns the flow.
            network = {**network, "field": ["0"] * len(network["W"]), "T": 1}
        self.given = self.chosen = network and from_data(network)
        if header.get("output") and self.given.outputs > 1:
            signs = dict(zip(header["output"], (1, -1), strict=False))
            self.chosen = self.given.then([[signs.get(k, 0) for k in range(self.given.outputs)]])
        self.classifier = self.chosen
        if network and header.get("level") is not None and self.chosen.outputs == 1:
            self.classifier = self.chosen.then([[0], [1]], exact([header["level"], 0]))

    def _sides(self):
        network = self.chosen
        return network.domain.sides if network.domain else [(-3, 3)] * network.inputs

    def _samples(self, count=6):
        random = Random(1)
        return [
            [real(low + (high - low) * Fraction(random.random())) for low, high in self._sides()]
            for _ in range(count)
        ]

    def _holds(self, x):
        sides = zip(x, self._sides(), strict=True) if self.chosen.domain else ()
        return all(real(low) < t < real(high) for t, (low, high) in sides)

    def _label(self, x):
        if not self._holds([*map(real, x)]):
            return None
        if self.classifier.is_piecewise_linear:  # 150 digits would lose 1 beside 1e1000
            values, doubt = list(self.classifier.exact_value(exact(x))), 0
        else:
            values, doubt = Map(self.classifier)([*map(real, x)]), 1e-140
        second, first = sorted(values)[-2:]
        return values.index(first) if first - second > doubt * abs(first) else None

    def _polyhedra(self):
        *front, last = self.classifier.layers
        if self.classifier.is_piecewise_linear:
            return Polyhedra(self.classifier)
        assert len(set(last.sigmas)) == 1 and last.sigmas[0].is_increasing().is_proved
        return Polyhedra(MLP([*front, Layer(last.W, last.b)], self.classifier.domain))

    def _counts(self):
        polyhedra = self._polyhedra()
        return [len(polyhedra.components(label)) for label in range(polyhedra.classes)]

    def ranks(self, claim):
        is_mlp = isinstance(self.given, MLP)
        matrices = [k.W for k in self.given.layers] if is_mlp else self.given.weights
        assert claim["ranks"] == [W.rank() for W in matrices]

    def architecture(self, claim):
        assert claim["architecture"] == architecture(self.given)

    def normal_form(self, claim):
        form = normal_form(self.chosen)
        assert claim.get("widths") == (form and list(form.widths))
        if claim.get("layers"):
            listed = from_data({"layers": claim["layers"]})
            assert (listed.inputs, listed.outputs) == (self.chosen.inputs, self.chosen.outputs)
            assert all(k.W.rank() == min(k.W.shape) for k in listed.layers)
            for x in self._samples(2):
                assert _are_close(Map(listed)(x), Map(self.chosen)(x))

    def constant(self, claim):
        if claim["constant"]:
            values = [*map(Map(self.chosen), self._samples())]
            assert all(_are_close(values[0], other) for other in values)
        else:
            assert not morse.is_constant(self.chosen, _few_steps()).is_proved

    def critical_points(self, claim):
        f, found = Map(self.chosen), []
        for point in claim["points"]:
            x = f.critical_point_near([*map(real, point["centre"])])
            assert self._holds(x)
            for t, (low, high) in zip([*x, *f(x)], [*point["box"], point["value"]], strict=True):
                assert real(low) - ZERO <= t <= real(high) + ZERO
            hessian = f.hessian(x)
            eigenvalues = mp.eigsy(hessian + hessian.T, eigvals_only=True)
            assert sum(value < 0 for value in eigenvalues) == point["index"]
            found.append(mp.matrix(x))
        assert all(mp.norm(a - b) > ZERO for a, b in combinations(found, 2))

    def _sampled(self):
        known = {"tanh", "sigmoid", "softplus", "identity"}
        if any(sigma.name not in known for k in self.chosen.layers for sigma in k.sigmas):
            return []
        try:
            with np.errstate(all="raise", under="ignore"):
                return sampled_points(self.chosen, self._sides(), 50)
        except ArithmeticError, np.linalg.LinAlgError:
            return []

    def no_other_critical_point(self, claim):
        assert len(self._sampled()) <= claim["count"]

    def degenerate_point(self, claim):
        f, x = Map(self.chosen), [*map(real, claim["x"])]
        assert self._holds(x)
        assert mp.norm(f.gradient(x)) < ZERO * (1 + abs(f(x)[0]))
        assert abs(mp.det(f.hessian(x))) < 1e-40 * (1 + abs(f(x)[0]))

    def morse_class(self, claim):
        if all(k.is_smooth(2).is_proved for layer in self.chosen.layers for k in layer.sigmas):
            found = morse.critical_points(self.chosen, _few_steps())
            assert found.morse_class in (None, claim["class"])

    def linear_regions(self, claim):
        assert claim["count"] == len(self._polyhedra().cells)

    def class_points(self, claim):
        assert all(self._label(point["x"]) == point["class"] for point in claim["points"])

    def components(self, claim):
        if self.classifier.is_piecewise_linear:
            assert claim["counts"] == self._counts()

    def betti_numbers(self, claim):
        assert [numbers[0] for numbers in claim["classes"]] == self._counts()
        assert claim["classes"] == betti_numbers(self.classifier).betti

    def extremum(self, claim):
        low, high = exact(claim["value"])
        assert low <= getattr(extrema(self.chosen), claim["which"]).exact <= high
        assert low <= self.chosen.exact_value(exact(claim["x"]))[0] <= high

    def path(self, claim):
        vertices = [tuple(exact(x)) for x in claim["vertices"]]
        assert self._label(vertices[0]) == claim["class"]
        for a, b in pairwise(vertices):
            if self.classifier.is_piecewise_linear:
                assert holds_segment(self.classifier, claim["class"], a, b)
                continue
            for k in range(33):
                x = [p + (q - p) * k / 32 for p, q in zip(a, b, strict=True)]
                assert self._label(x) == claim["class"]

    def no_path(self, claim):
        start, end = map(exact, claim["ends"])
        if (label := self._label(start)) is not None and label == self._label(end):
            polyhedra = self._polyhedra()
            for piece in polyhedra.components(label):
                assert not all(polyhedra.holds(piece, label, x) for x in (start, end))

    def hypotheses(self, claim):
        """The conclusion holds, and the ledger's wording of each hypothesis does not disagree."""
        is_scalar = claim["theorem"].startswith("KK")
        network = self.chosen if is_scalar else self.classifier
        if claim["theorem"] != "KK-3.10+3.16":
            _agrees_with_ledger(claim["theorem"], {"network": network}, claim.get("fails"), True)
        if claim.get("fails"):
            return
        if is_scalar:
            assert not self._sampled()
            assert reduce(matmul, [k.W for k in reversed(network.layers)]).rank() == 1
        elif network.is_piecewise_linear:
            assert max(self._counts()) <= 1

    def counterexample(self, claim):
        case, name = claim["case"], claim["theorem"]
        if name.startswith("LP"):
            counts = self._counts()
            assert (counts[case["label"]] if "label" in case else max(counts)) > 1
            values = {"network": self.classifier, **case}
            _agrees_with_ledger(name, values, claim.get("without"))
        elif "x" in case:
            x = [*map(real, case["x"])]
            assert self._holds(x) and mp.norm(Map(self.chosen).gradient(x)) < ZERO
            assert claim.get("without")
        elif "other" in case:
            forms = map(normal_form, (self.chosen, from_data(case["other"])))
            assert len({form and form.widths for form in forms}) == 2
        elif "factors" in case:
            whole = reduce(matmul, (Matrix([*map(exact, A)]) for A in case["factors"]))
            assert whole.rank() < min(whole.shape) and claim.get("without")
        else:
            _agrees_with_ledger(name, {"network": self.chosen, **case}, claim.get("without"))


def _are_close(left, right):
    return all(abs(a - b) <= 1e-100 * (1 + abs(a)) for a, b in zip(left, right, strict=True))


def _few_steps():
    return Budget(steps=20_000)


def _agrees_with_ledger(name, case, failing, is_alone=False):
    check = apply(theorem_named(name), {**case, "budget": _few_steps()})
    for found in check.conditions:
        if found.name == failing:
            assert not found.verdict.is_proved, found
        elif not (failing and is_alone) and found.name in {
            h.name for h in check.theorem.hypotheses
        }:
            assert not found.verdict.is_refuted, found


def _without_nulls(fields):
    return {key: value for key, value in fields.items() if value is not None}


@lru_cache(maxsize=4096)
def _judge(text):
    header, claim = json.loads(text, object_hook=_without_nulls)
    getattr(Truth(header), claim["kind"])(claim)


def assert_true(data, verification):
    """Every claim that was verified."""
    header = {key: data.get(key) for key in ("network", "output", "level")}
    for claim, finding in zip(data["claims"], verification.findings, strict=True):
        if finding.outcome == "verified":
            evidence_free = {key: value for key, value in claim.items() if key != "steps"}
            _judge(json.dumps([header, evidence_free]))
