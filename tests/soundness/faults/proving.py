from tests.soundness.harness import Fault

PROVING = "symmorse/statements/proving"
TESTS = "tests/statements/test_proving.py -k"

FAULTS = [
    Fault(
        "Sylvester's bound forgets the inner size",
        f"{PROVING}/contradictions.py",
        "(a + b - factors[k].rows, min(most_a, most_b))",
        "(min(a, b), min(most_a, most_b))",
        f"{TESTS} each_hypothesis",
    ),
    Fault(
        "every slope counts as non-zero",
        f"{PROVING}/contradictions.py",
        "if is_regular(sigma)}",
        "}",
        f"{TESTS} each_hypothesis",
    ),
    Fault(
        "a weight above −1 counts as positive",
        f"{PROVING}/contradictions.py",
        "rational(question.rhs), isinstance",
        "Fraction(0), isinstance",
        f"{TESTS} users_conjecture",
    ),
    Fault(
        "the other answer of a question is never tried",
        f"{PROVING}/branches.py",
        "range(len(script), len(made))",
        "range(len(script), len(made) - 1)",
        f"{TESTS} users_conjecture",
    ),
    Fault(
        "a caught exception hides that a call was not followed",
        f"{PROVING}/deduction.py",
        "if cause := branch.unreadable or cause:",
        "if cause:",
        f"{TESTS} generic_answer",
    ),
    Fault(
        "a statement proves itself",
        f"{PROVING}/deduction.py",
        "while barred & usable.keys():",
        "while False:",
        f"{TESTS} never_the_statement",
    ),
    Fault(
        "a branch of any steepness is a contraction",
        "symmorse/calculus/contractions.py",
        "_lipschitz_bound(branch, budget)) < 1:",
        "_lipschitz_bound(branch, budget)) < 3:",
        "tests/theorems/test_ledger.py -k SM-1",
    ),
    Fault(
        "the host's precision is kept",
        "symmorse/runtime.py",
        "ctx.prec, ctx.cap = bits, _DEFAULT_SERIES_LENGTH",
        "pass",
        "tests/host/test_isolation.py -k change_no_answer",
    ),
]
