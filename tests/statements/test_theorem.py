from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
import sympy
from hypothesis import strategies as st

from symmorse import (
    Fact,
    InputError,
    Standing,
    Step,
    Theorem,
    check,
    decide,
    example,
    reproduce,
    search,
)
from symmorse.budget import Budget, bounded
from symmorse.statements import refutation
from symmorse.verdict import Evidence, proved, refuted, undecided


def below_seventy(standing=Standing.CONJECTURE):
    theorem = Theorem("small", "Even numbers are below 70", standing=standing)

    @theorem.assume
    def even(n):
        return n % 2 == 0

    @theorem.conclude
    def small(n):
        return undecided("unlucky") if n == 12 else n < 70

    theorem.draw(lambda draw: {"n": draw(st.integers(0, 100))})
    return theorem


def test_a_verdict_has_no_truth_value():
    with pytest.raises(TypeError, match="is_proved"):
        bool(proved())


def test_verdicts_combine_as_kleene_logic():
    values = {True: proved(), False: refuted(), None: undecided("")}
    order = [False, None, True]
    for a in order:
        assert (~values[a]).answer == (None if a is None else not a)
        for b in order:
            assert (values[a] & values[b]).answer == min(a, b, key=order.index)
            assert (values[a] | values[b]).answer == max(a, b, key=order.index)
    assert (proved("", Evidence.THEOREM) & True).evidence == Evidence.THEOREM


def test_a_float_comparison_is_not_a_claim():
    with pytest.raises(TypeError):
        decide.all([np.float64(1) > 0])


def test_search_shrinks_and_respects_the_hypotheses():
    assert search(below_seventy()).counterexample == {"n": 70}
    assert search(below_seventy(), without="even").counterexample == {"n": 71}


def test_search_counts_what_it_saw():
    theorem = below_seventy()
    theorem.draw(lambda draw: {"n": draw(st.integers(10, 14))})
    result = search(theorem)
    assert (result.counterexample, result.tested, result.skipped, result.undecided) == (
        None,
        2,
        2,
        1,
    )


def test_an_undecided_hypothesis_gives_no_counterexample():
    theorem = below_seventy()
    theorem.assume(lambda n: undecided("unknown"))
    assert search(theorem, cases=50).counterexample is None
    assert refutation(theorem, {"n": 80}).is_undecided


def test_search_stops_at_the_time_limit():
    result = search(below_seventy(), timeout=0)
    assert result.stopped_early
    assert result.counterexample is None


def test_the_time_limit_reaches_engines_that_a_conjecture_calls():
    theorem, limits = below_seventy(), []
    theorem.assume(lambda n: limits.append(Budget(1e6).seconds_left) or True)
    search(theorem, cases=20, timeout=1000)
    check(theorem, example("narrow"), timeout=1000, n=2)
    assert 0 < max(limits) <= 1000
    assert Budget(1e6).seconds_left > 1000


def test_ctrl_c_inside_an_engine_stops_the_search():
    theorem = below_seventy()
    theorem.assume(lambda n: Budget().interrupt() or True)
    result = search(theorem)
    assert (result.stopped_early, result.tested + result.undecided) == (True, 1)


@pytest.mark.parametrize(
    "pool", [lambda: ThreadPoolExecutor(2), lambda: ProcessPoolExecutor(2, get_context("spawn"))]
)
def test_any_executor_gives_the_same_result(pool):
    theorem = below_seventy()
    theorem.draw(lambda draw: {"n": draw(st.integers(-500, 69))})
    with pool() as executor:
        assert search(theorem, cases=450, executor=executor) == search(theorem, cases=450)


def test_as_test_fails_on_a_counterexample_unless_recorded_false():
    with pytest.raises(AssertionError, match="70"):
        below_seventy().as_test()()
    below_seventy(Standing.FALSE).as_test()()


def test_a_stored_witness_is_checked_not_trusted():
    theorem = below_seventy(Standing.FALSE)
    assert not reproduce(theorem).ok
    for n, ok in [(80, True), (81, False), (60, False), (12, False)]:
        theorem.witness()(lambda n=n: {"n": n})
        assert reproduce(theorem).ok == ok


def test_an_undecided_step_is_not_reproduced():
    theorem = Theorem("t", "t", standing=Standing.HOLDS)
    assert not reproduce(theorem).ok
    theorem.example(lambda: [Step("unknown", undecided(""))])
    assert not reproduce(theorem).ok


@pytest.mark.parametrize("standing", [Standing.FALSE, Standing.CONJECTURE])
def test_only_true_statements_certify(standing):
    with pytest.raises(InputError):
        Theorem("t", "t", standing=standing, certifies=Fact.NO_CRITICAL_POINT)


def test_identities_and_signs():
    x = sympy.Symbol("x", real=True)
    assert decide.equal(sympy.tanh(x), 2 / (1 + sympy.exp(-2 * x)) - 1).is_proved
    assert decide.equal(sympy.tanh(x), sympy.tanh(x) + sympy.Rational(1, 10**20)).is_refuted
    assert decide.positive(sympy.exp(sympy.pi * sympy.sqrt(163)) - 262537412640768744).is_refuted
    assert decide.nonzero(sympy.sin(1) ** 2 + sympy.cos(1) ** 2 - 1).is_refuted
    assert decide.nonzero(sympy.sqrt(-2) + 1).is_undecided
    with pytest.raises(TypeError):
        decide.positive(0.1)


def test_endless_work_is_cut_off():
    assert bounded(lambda: [abs(n) for n in range(3)]) == [0, 1, 2]
    assert bounded(lambda: any(n < 0 for n in range(10**18)), calls=10_000) is None
