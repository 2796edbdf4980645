from tests.soundness.harness import Fault

FILE = "symmorse/families/solved_flows.py"
TESTS = "tests/families/test_solved_flows.py -k"

FAULTS = [
    Fault(
        "SymPy's proposal is taken for all of the exceptional set",
        FILE,
        "return proposal if others_are_morse else None",
        "return proposal",
        f"{TESTS} no_set_is_given",
    ),
    Fault(
        "only half of the domain is asked about",
        FILE,
        "(t > sympy.Rational(a))",
        "(t > sympy.Rational(a + b) / 2)",
        f"{TESTS} common_class",
    ),
    Fault(
        "a family with a critical point is called constant",
        FILE,
        "MorseClass.C3 if solved.is_constant(assumptions, budget) else None",
        "MorseClass.C3",
        f"{TESTS} common_class",
    ),
]
