from tests.soundness.harness import Fault

CHECKING = "symmorse/statements/checking.py"
TRIALS = "symmorse/statements/trials.py"
NARROW = "theorems/mlp/non_augmented_has_no_critical_point.py"
SHORTCUTS = "symmorse/analysis/shortcuts.py"
QUICK = "tests/statements/test_theorem.py"
CASES = "tests/cli/test_cases.py -k"

FAULTS = [
    Fault(
        "undecided counts as proved",
        "symmorse/verdict.py",
        "        if verdict.is_undecided:\n            return verdict\n",
        "        pass\n",
        QUICK,
    ),
    Fault(
        "an undecided hypothesis is accepted",
        CHECKING,
        "        if verdict.is_undecided:\n            return verdict.at(condition.name)\n",
        "        if verdict.is_undecided:\n            continue\n",
        QUICK,
    ),
    Fault(
        "a search passes over an undecided hypothesis",
        TRIALS,
        "        if verdict.is_undecided:\n",
        "        if verdict.is_undecided:\n            continue\n        if False:\n",
        QUICK,
    ),
    Fault(
        "a search lets the dropped hypothesis hold",
        TRIALS,
        "verdict.is_proved == (condition is dropped)",
        "verdict.is_refuted and condition is not dropped",
        QUICK,
    ),
    Fault(
        "an endless sum for the gradient at an equilibrium is cut short",
        "symmorse/morse/pointwise_flows.py",
        "return is_finite and sum(",
        "return sum(terms[1:2], terms[0]).is_zero or sum(",
        "tests/statements/test_points_of_flows.py",
    ),
    Fault(
        "the rank theorem skips the ranks",
        NARROW,
        "theorem.assume(conditions.full_rank)\n",
        "",
        f"{CASES} kk-3-14",
    ),
    Fault(
        "the rank theorem skips the activations",
        NARROW,
        "theorem.assume(conditions.regular_activations)\n",
        "",
        f"{CASES} trap-cube",
    ),
    Fault(
        "a theorem certifies unless refuted",
        SHORTCUTS,
        "c.applies.is_proved",
        "not c.applies.is_refuted",
        f"{CASES} rings-2",
    ),
    Fault(
        "the normal form drops a bias",
        "symmorse/networks/normal_form.py",
        "Layer(P, layer.b, layer.activations)",
        "Layer(P, None, layer.activations)",
        "tests/statements/test_strategies.py",
    ),
]
