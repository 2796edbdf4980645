"""Every public entry point, from threads and under other FLINT settings, against serial runs."""

import ctypes
import inspect
import platform
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import sympy
from flint import ctx

import symmorse
from symmorse import MLP, Budget, InputError, NeuralODE, as_data, example
from symmorse.certificates import save_certificate, verify
from tests.commands import CASES


def steps():
    return Budget(steps=300_000)


def line():
    return symmorse.load(CASES / "small-morse" / "kk-3-26c-c2.json")


def cubic():
    return MLP.of([[[1]], [[1]]], activation={"expr": "t - t**3"}, domain=(-2, 2))


def hill():
    W = [[1, 0], [1, 0], [0, 1], [0, 1]]
    return MLP.of([W, [[1, -1, 1, -1]]], [[1, -1, 1, -1], [-2]], domain=(-3, "5/2"))


def family():
    return MLP.of([[[1], [1]], [[1, "a"]]], activation=["tanh", "identity"], domain=(-2, 2))


def certified(folder):
    path = folder / f"{id(network := cubic())}.json"
    save_certificate(symmorse.analyze(network), path)
    return verify(path).complete


LEDGER = symmorse.ledger()
CALLS = {
    "activation": lambda _: symmorse.activation({"expr": "t + t**3"}).is_regular(),
    "analyze": lambda _: [
        symmorse.analyze(line()),
        symmorse.analyze(family(), vary={"a": (-2, 1)}, timeout=steps()).cells,
        symmorse.analyze(NeuralODE([[1], [0]], ["0", "h1**3 - h1"], [[0, 1]]), timeout=steps()),
    ],
    "barcode": lambda _: symmorse.barcode(hill()),
    "betti_numbers": lambda _: symmorse.betti_numbers(hill(), level=0),
    "check": lambda _: symmorse.check(LEDGER["KK-3.16"], example("narrow")),
    "critical_points": lambda _: [*map(symmorse.critical_points, [line(), cubic(), hill()])],
    "decision_regions": lambda _: symmorse.decision_regions(example("split")),
    "derive": lambda _: symmorse.derive(cubic()).text(),
    "evaluate": lambda _: [symmorse.evaluate(n, [1]) for n in (line(), example("pendulum"))],
    "exercises": lambda _: symmorse.exercises(1, ["families"]),
    "extrema": lambda _: symmorse.extrema(hill()),
    "load": lambda _: symmorse.load(CASES / "morse" / "wave-1-8-tanh.json"),
    "normal_form": lambda _: symmorse.normal_form(example("deficient")).network,
    "path": lambda _: symmorse.path(hill(), [2, 0], [-2, 0], level=0),
    "prove": lambda _: symmorse.prove(LEDGER["KK-3.16"], "1-2-1", without="non_augmented"),
    "reproduce": lambda _: symmorse.reproduce(LEDGER["KK-3.17"]),
    "sample_groups": lambda _: symmorse.sample_groups(hill(), [[2, 0], [-2, 0]], level=0),
    "search": lambda _: symmorse.search(LEDGER["KK-3.16"], "full_rank", cases=20).counterexample,
    "stable_radius": lambda _: str(symmorse.stable_radius(cubic(), timeout=steps())),
    "survey": lambda _: symmorse.survey("1-3-1", samples=3, workers=1),
    "certificates": certified,
    "decide": lambda _: symmorse.decide.positive(sympy.exp(sympy.pi) - sympy.pi**sympy.E),
    "enclosure": lambda _: symmorse.enclosure.values_at(cubic(), [1]),
    "morse": lambda _: symmorse.morse.is_critical(hill(), [0, 0]),
}
WITHOUT_ARITHMETIC = {
    *("architecture", "concatenate", "example", "ledger", "save"),
    *("as_data", "as_latex", "plot", "save_html", "save_plot", "show"),
    *("as_verdict", "proved", "refuted", "undecided"),
}


def test_no_entry_point_is_left_out():
    public = {n for n in symmorse.__all__ if inspect.isfunction(getattr(symmorse, n))}
    assert public <= CALLS.keys() | WITHOUT_ARITHMETIC


@pytest.fixture
def hostile_host():
    """Low precision, short series, and threads that switch as often as they can."""
    saved = ctx.prec, ctx.cap, sys.getswitchinterval()

    def begin():
        ctx.prec, ctx.cap = 7, 3
        sys.setswitchinterval(1e-5)

    yield begin
    ctx.prec, ctx.cap = saved[:2]
    sys.setswitchinterval(saved[2])


def test_threads_and_flint_settings_change_no_answer(tmp_path, hostile_host):
    def answer(name):
        return as_data(CALLS[name](tmp_path))

    serial = {name: answer(name) for name in CALLS}
    hostile_host()
    names = [*CALLS, *["critical_points"] * 12]
    with ThreadPoolExecutor(4) as pool:
        for name, found in zip(names, pool.map(answer, names), strict=True):
            assert found == serial[name], name
    assert (ctx.prec, ctx.cap) == (7, 3)


def test_workers_may_be_threads():
    with ThreadPoolExecutor(2) as pool:
        threaded = symmorse.survey("1-3-1", samples=6, executor=pool)
    assert threaded.rows == symmorse.survey("1-3-1", samples=6, workers=1).rows


@pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64"), reason="it uses glibc's constants"
)
@pytest.mark.parametrize("mode", [0x400, 0x800, 0xC00], ids=["down", "up", "to zero"])
def test_another_rounding_mode_is_refused(mode):
    network, library = cubic(), ctypes.CDLL("libm.so.6")
    library.fesetround(mode)
    try:
        with pytest.raises(InputError, match="round"):
            symmorse.analyze(network)
    finally:
        library.fesetround(0)


def test_flushed_subnormals_are_refused():
    torch, tiny = pytest.importorskip("torch"), np.array([[1e-40]], np.float32)
    torch.set_flush_denormal(True)
    try:
        with pytest.raises(InputError, match="subnormal"):
            symmorse.critical_points(MLP.of([tiny, [[1]]]))
    finally:
        torch.set_flush_denormal(False)
    assert symmorse.critical_points(MLP.of([tiny, [[1]]])).morse_class == "C1"
