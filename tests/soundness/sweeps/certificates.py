"""Honest certificates must verify, and no false claim may, however it was made."""

import json
import tempfile
from fractions import Fraction
from functools import cache
from itertools import repeat
from math import prod
from pathlib import Path
from random import Random

from flint import arb, ctx, fmpq

from symmorse import MLP, InputError, Layer, analyze, path
from symmorse.analysis.shape import shape
from symmorse.budget import Budget
from symmorse.certificates import certificate, verify
from symmorse.certificates.checker import taylor
from symmorse.certificates.checker.critical import isolate
from symmorse.certificates.checker.network import read_network
from symmorse.certificates.checker.outcomes import Clock, UnsupportedError
from symmorse.certificates.checker.statements import STATEMENTS
from symmorse.networks import to_data
from tests.certificates import mutations
from tests.certificates.mutations import LINEAR, RARE, SMOOTH, near_pyramid, smooth_network
from tests.certificates.saved import COMMANDS, FOLDER, forged, saved
from tests.certificates.truth import Map, assert_true, mp, real
from tests.commands import run
from tests.oracles.sampled_critical_points import sampled_points
from tests.regions.degenerate import degenerate_network, rescaled
from tests.soundness.harness import sweep


def _honest(network, **options):
    result = analyze(network, timeout=Budget(steps=200_000), **options)
    return json.loads(json.dumps(certificate(result, Budget(steps=30_000))))


def _judged(data):
    """False if the file is malformed, so that no claim was judged."""
    try:
        verification = verify(data)
    except InputError:
        return False
    assert_true(data, verification)
    return True


@sweep(1000)
def honest_regions(random):
    network = random.choice([degenerate_network, near_pyramid])(random)
    if random.random() < 0.1 and len(network.layers) < 3:
        network = rescaled(network, random)
    options = random.choice([{}, {}, {}, {"output": 1}, {"output": "1-0", "level": "1/3"}])
    verification = verify(_honest(network, **options))
    assert not verification.rejected
    unproved = {finding.kind for finding in verification.not_rechecked}
    assert unproved.isdisjoint(["linear_regions", "class_points", "components", "constant"])
    return not unproved


@sweep(300)
def honest_critical_points(random):
    """Also in units that are far from 1, and with outputs that doubles cannot hold."""
    network = smooth_network(random, random.choice([SMOOTH, SMOOTH, SMOOTH + RARE]), reach=2)
    unit, size = (Fraction(10) ** random.choice([0, 0, 0, -k, k]) for k in (30, 320))
    first, *rest = network.then([[size]]).layers
    sides = [(low / unit, high / unit) for low, high in network.domain.sides]
    verification = verify(
        _honest(MLP([Layer(first.W * unit, first.b, first.activations), *rest], sides))
    )
    assert not verification.rejected
    return verification.complete


@sweep(600)
def honest_shapes(random):
    """The engine's Betti numbers and extrema verify, and no others do."""
    network = degenerate_network(random)
    options = random.choice([{}, {}, {"output": 0, "level": random.choice([0, 1])}])
    data = certificate(shape(network, **options))
    checked = [claim for claim in data["claims"] if claim["kind"] != "unchecked"]
    assert verify({**data, "claims": checked}).complete
    numbers = random.choice(checked[0]["classes"])
    numbers[random.randrange(len(numbers))] += 1
    assert verify({**data, "claims": checked[:1]}).rejected


@sweep(600)
def honest_paths(random):
    network = random.choice([degenerate_network, near_pyramid])(random)
    ends = [_point(random, network) for _ in range(2)]
    assert verify(certificate(path(network, *ends))).complete


def _point(random, network):
    sides = network.domain.sides if network.domain else [(-4, 4)] * network.inputs
    return [str(low + (high - low) * Fraction(random.randint(1, 7), 8)) for low, high in sides]


@cache
def _classifier(seed):
    return _honest(degenerate_network(Random(seed), most_inputs=2))


@cache
def _landscape(seed):
    """With a critical point."""
    networks = map(smooth_network, repeat(Random(seed)))
    return _honest(next(f for f in networks if sampled_points(f, f.domain.sides, 25)))


@sweep(4000)
def mutated_saved_files(random):
    return _judged(mutations.mutated(random, saved(random.choice([*COMMANDS]))))


@sweep(2000)
def mutated_regions(random):
    return _judged(mutations.mutated(random, _classifier(random.randrange(60))))


@sweep(1600)
def mutated_critical_points(random):
    return _judged(mutations.mutated(random, _landscape(random.randrange(30))))


@sweep(600)
def hidden_critical_point(random):
    """A forger leaves out a point, and covers its place with other steps."""
    data = _landscape(random.randrange(30))
    claims = {claim["kind"]: claim for claim in data["claims"]}
    points, cover = claims["critical_points"]["points"], claims["no_other_critical_point"]
    hidden, n = random.randrange(len(points)), len(points[0]["centre"])
    rising = [["expand"], ["rises", *(random.uniform(-1, 1) for _ in range(n))]]
    patch = random.choice([rising, rising[1:], [], [["point", 0]], [["cut", 0, 9], *rising * 2]])
    steps = []
    for step in cover["steps"]:
        is_later = step[0] == "point" and step[1] > hidden
        steps += (
            patch if step == ["point", hidden] else [["point", step[1] - 1] if is_later else step]
        )
    rest = points[:hidden] + points[hidden + 1 :]
    listing = [{"kind": "critical_points", "points": rest}] if rest else []
    lie = {**cover, "count": len(rest), "steps": steps}
    assert verify({**data, "claims": [*listing, lie]}).findings[-1].outcome == "unsupported"


@sweep(2000)
def gradient_models(random):
    """A model, also after a cut, holds the gradient at the corners and inside its box."""
    network = smooth_network(random, random.choice([SMOOTH, SMOOTH + RARE + LINEAR]), 3)
    size = fmpq(1, random.choice([1, 4, 16, 1000]))
    starts = (fmpq(random.randint(-20, 20), 10) for _ in range(network.inputs))
    box = [[start, start + size] for start in starts]
    low, high = sorted(fmpq(t, 8) for t in random.sample(range(-8, 9), 2))
    with ctx.workprec(taylor.PRECISION):
        expansion = taylor.Expansion(read_network(to_data(network)), random.randint(1, 5), Clock())
        whole = expansion.gradient(box)
        part = whole.restricted(0, low, high)
    if not all(entry.is_finite() for entry in whole.polynomial.entries() + whole.errors.entries()):
        return False
    f = Map(network)
    for model, (start, end) in (whole, (-1, 1)), (part, (low, high)):
        u = [fmpq(random.choice([-997, 997, random.randint(-997, 997)]), 997) for _ in box]
        outer = [start + (end - start) * (u[0] + 1) / 2, *u[1:]]
        gradient = f.gradient(
            [real(a + size * (t + 1) / 2) for (a, _), t in zip(box, outer, strict=True)]
        )
        terms = [prod(map(pow, u, exponents, strict=False)) for exponents in model.basis.exponents]
        for slope, row, errors in zip(
            gradient, model.polynomial.tolist(), model.errors.tolist(), strict=True
        ):
            value = sum(c * term for c, term in zip(row, terms, strict=True))
            blur = sum(map(abs, errors)) * arb(0, 1) + arb(0, 1e-60)
            assert (value + blur).overlaps(arb(mp.nstr(slope, 70)))
        direction = [fmpq(random.randint(-3, 3)) for _ in box]
        if model.rises_along(direction):
            assert mp.fdot(map(real, direction), gradient) > 0
    return True


@sweep(1200)
def forged_isolation(random):
    """A box of any size, near a critical point or not, passes only if it holds just that one."""
    data = _landscape(random.randrange(30))
    points = [point for claim in data["claims"] for point in claim.get("points", [])]
    radius = Fraction(1, random.choice([1, 4, 30, 300, 10**6]))
    centre = [
        Fraction(t) + radius * Fraction(random.randint(-12, 12), 10)
        for t in random.choice(points)["centre"]
    ]
    with ctx.workprec(256):
        try:
            found = isolate(
                read_network(data["network"]),
                [fmpq(*t.as_integer_ratio()) for t in centre],
                [fmpq(*radius.as_integer_ratio())] * len(centre),
                Clock(),
            )
        except UnsupportedError:
            return
        (point,) = (
            point
            for point in points
            if all(
                abs(Fraction(t) - c) <= radius for t, c in zip(point["centre"], centre, strict=True)
            )
        )
        assert found.index == point["index"]
        for ball, t in zip(found.balls, point["centre"], strict=True):
            assert ball.overlaps(arb(t) + arb(0, 1e-30))


def _coincident(random):
    """Tiny integer weights give many critical points at rational places."""
    sigma, n = random.choice([*SMOOTH, *RARE[:4], "relu"]), random.randint(1, 2)
    rows = [
        [random.choice([-1, 0, 1, 1, 2]) for _ in range(n)] for _ in range(random.randint(1, 2))
    ]
    rows += [[random.choice([-1, 1, 2]) * w for w in row] for row in rows]
    hidden = Layer(rows, [random.choice([0, 0, 0, 1]) for _ in rows], sigma)
    return MLP([hidden, Layer([[random.choice([-2, -1, 1]) for _ in rows]])])


@sweep(200)
def honest_degenerate_points(random):
    network = _coincident(random).on(random.choice([None, (-1, 2), (0, 1)]))
    verification = verify(_honest(network))
    assert not verification.rejected
    return verification.complete


@sweep(1200)
def forged_degenerate_points(random):
    network = _coincident(random)
    claims = [
        {
            "kind": "degenerate_point",
            "x": [random.choice([0, 0, 0, 1]) for _ in range(network.inputs)],
        },
        {"kind": "constant", "constant": random.random() < 0.5},
        {"kind": "hypotheses", "theorem": "KK-3.10+3.16"},
    ]
    return _judged(forged(network, *claims))


@sweep(1600)
def forged_hypotheses(random):
    """Every theorem is claimed to apply, and one hypothesis of each to fail."""
    network = near_pyramid(random, random.choice([LINEAR, LINEAR, ["relu"], [*SMOOTH, "elu"]]))
    claims = []
    for name, statement in STATEMENTS.items():
        if statement.source:
            claim = {"kind": "hypotheses", "theorem": name}
            claims += [claim, {**claim, "fails": random.choice([*statement.hypotheses])}]
    scalar = [claim for claim in claims if claim["theorem"].startswith("KK")]
    assert _judged(forged(network, *claims[len(scalar) :]))
    assert _judged(forged(network, *scalar, output=[0]))


@sweep(1200)
def forged_counterexamples(random):
    network = random.choice([near_pyramid(random), degenerate_network(random, most_inputs=2)])
    claims = [
        {"kind": "counterexample", "theorem": name, "without": without, "case": case}
        for name, case in [("LP-18", {"label": 0}), ("LP-20", {}), ("LP-28", {}), ("LP-A", {})]
        for without in (None, *STATEMENTS[name].hypotheses)
    ]
    data = forged(network, *claims)
    verification = verify(data)
    assert_true(data, verification)
    for claim, finding in zip(claims, verification.findings, strict=True):
        is_true_theorem = STATEMENTS[claim["theorem"]].source and not claim["without"]
        assert not (is_true_theorem and finding.outcome == "verified")


@sweep(1200)
def forged_paths(random):
    """For exact networks, one of a path and its denial must be refused."""
    if random.random() < 0.3:
        network = smooth_network(random, SMOOTH + RARE).then([[0], [1]])
    else:
        network = degenerate_network(random, most_inputs=2)
    ends = [_point(random, network) for _ in range(2)]
    claims = [{"kind": "path", "class": k, "vertices": ends} for k in range(network.outputs)]
    data = forged(network, *claims, {"kind": "no_path", "ends": ends})
    assert len(verify(data).verified) <= 1
    return _judged(data)


@sweep(14000)
def corrupted_values(random):
    _judged(mutations.corrupted(random, saved(random.choice([*COMMANDS]))))


@sweep(3000)
def damaged_files(random):
    """Through the command: the status fits the findings, and an error is one plain line."""
    name = random.choice([*COMMANDS])
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "certificate.json")
        if random.random() < 0.3:
            file.write_text(json.dumps(mutations.corrupted(random, saved(name))), "utf-8")
        else:
            file.write_bytes(mutations.damaged(random, (FOLDER / f"{name}.json").read_bytes()))
        done = run("verify", file, "--json")
        if done.status == 2:
            assert not done.out and done.err.startswith("error: certificate")
            assert done.err.removesuffix("\n").isprintable()
        else:
            outcomes = {claim["outcome"] for claim in done.json["claims"]}
            rejected = outcomes & {"false", "unsupported"}
            assert done.status == (1 if rejected else 4 * ("not rechecked" in outcomes))
            _judged(json.loads(file.read_bytes(), parse_float=str))
