import inspect
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
import sympy
from sympy.polys import densebasic

from symmorse.budget import SILENT_LOOPS, Budget, bounded


@pytest.mark.parametrize("calls", range(100, 106))
def test_bounded_work_ends_wherever_the_limit_falls(calls):
    class Noisy:
        def __del__(self):
            pass

    def dropping_generators():
        for _ in range(10_000):
            next(Noisy() for _ in "ab")
            (lambda: None)()
        return "never stopped"

    assert bounded(dropping_generators, calls=calls) is None


@pytest.mark.parametrize(
    "work",
    [
        lambda x: sympy.exp(10**12 * sympy.log(2)),
        lambda x: sympy.expand((x + 1) ** 10**12),
        lambda x: sympy.factor(sympy.exp(x * 10**9) + sympy.exp(x)),
    ],
)
def test_bounded_work_stays_out_of_huge_loops(work):
    assert bounded(lambda: work(sympy.Symbol("x"))) is None


def test_the_watched_functions_of_sympy_exist():
    watched = {
        sympy.Integer._eval_power: {"self", "expt"},
        sympy.Rational._eval_power: {"self", "expt"},
        sympy.multinomial_coefficients: {"m", "n"},
        densebasic.dup_from_dict: {"f"},
        densebasic.dmp_from_dict: {"f"},
    }
    assert {function.__code__.co_name for function in watched} == SILENT_LOOPS
    for function, arguments in watched.items():
        assert arguments <= set(inspect.signature(function).parameters)


def calling(times):
    return sum((lambda: 1)() for _ in range(times))


def test_bounded_work_leaves_the_debugger_alone():
    before = sys.gettrace()
    assert bounded(lambda: [sys.gettrace()]) == [before]
    assert "symmorse" not in map(sys.monitoring.get_tool, range(6))


@pytest.mark.parametrize("calls", range(20, 40))
def test_giving_up_never_skips_a_clean_up(calls):
    open_blocks = []

    @contextmanager
    def block():
        open_blocks.append(1)
        try:
            yield
        finally:
            calling(1)
            open_blocks.pop()

    def work():
        while True:
            with block():
                calling(1)

    assert bounded(work, calls=calls) is None and not open_blocks


def test_each_thread_and_each_nested_piece_of_work_counts_its_own_calls():
    def work(calls):
        return bounded(lambda: (bounded(lambda: calling(99), calls=9), calling(5000)), calls=calls)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, [9000, 11_000] * 8)) == [None, (None, 5000)] * 8


def test_a_governed_budget_has_no_more_steps_than_its_governor():
    with (governor := Budget(steps=10)).governing():
        (governed := Budget(60)).note("class", "C1")
    assert governed.steps_left == 10 and governor.notes == {"class": "C1"}


@pytest.mark.parametrize(("now", "cause"), [(11, "its share"), (57, "time limit")])
def test_the_time_limit_is_blamed_only_near_its_end(monkeypatch, now, cause):
    monkeypatch.setattr("time.monotonic", lambda: 0)
    part = Budget(60).share(0.5).share(1 / 3)
    monkeypatch.setattr("time.monotonic", lambda: now)
    assert part.exhausted and cause in part.reason


def test_a_share_spends_from_its_budget():
    budget = Budget(steps=10)
    part = budget.share(0.5)
    part.spend(5)
    assert (part.exhausted, budget.exhausted, budget.steps_left) == (True, False, 5)
    part.interrupt()
    assert budget.exhausted
