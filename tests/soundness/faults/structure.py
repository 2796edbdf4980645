from tests.soundness.harness import Fault

FOLDER = "symmorse/morse/structure/"
TRAPS = "tests/morse/test_structure.py -k"
EXACT = "tests/morse/test_exact_decisions.py -k"

FAULTS = [
    Fault(
        "a closed wall counts as inside",
        FOLDER + "composition.py",
        "find_point(linear.inputs, walls_of(region), slabs)",
        "find_point(linear.inputs, [], walls_of(region) + slabs)",
        f"{TRAPS} open_domain",
    ),
    Fault(
        "a falling outer function keeps the index",
        FOLDER + "composition.py",
        "point if sign > 0 else point.with_index(len(point.balls) - point.index)",
        "point",
        f"{TRAPS} whole_line",
    ),
    Fault(
        "the inner function's limits are left out of its range",
        FOLDER + "composition.py",
        "for end in (side.low, side.high)]\n    bounds",
        "for end in (side.middle,)]\n    bounds",
        f"{TRAPS} open_domain",
    ),
    Fault(
        "a tail keeps only its leading term",
        "symmorse/networks/tails.py",
        "total += self.bounds(gap) * factor",
        "total += factor * (self.is_bounded or gap == CONSTANT)",
        f"{TRAPS} whole_line",
    ),
    Fault(
        "a factor that may be zero counts as growth",
        "symmorse/networks/tails.py",
        "return rest.sign * math.inf if grows and rest.sign else None",
        "return (rest.sign or self.on.side) * math.inf if grows else None",
        "tests/networks/test_tails.py -k limits",
    ),
    Fault(
        "a tail is bounded before its terms decrease",
        "symmorse/networks/tails.py",
        " and power + self.low * rate <= 0",
        "",
        "tests/networks/test_tails.py -k peak",
    ),
    Fault(
        "a root on a cut is lost",
        FOLDER + "real_roots.py",
        "yield cut, cut",
        "pass",
        "tests/morse/test_line.py -k real_roots",
    ),
    Fault(
        "a repeated factor counts as simple",
        FOLDER + "line/factors.py",
        "root if power == 1 else root.with_index(None)",
        "root",
        "tests/morse/test_line.py -k factors",
    ),
    Fault(
        "the Taylor model drops its remainder",
        FOLDER + "line/roots.py",
        "order - 1), over[order]])",
        "order - 1)])",
        f"{TRAPS} whole_line",
    ),
    Fault(
        "the slope of tanh never reaches 1",
        "symmorse/networks/activations.py",
        "slopes = Interval(Fraction(0), Fraction(1), has_high=True)",
        "slopes = Interval(Fraction(0), Fraction(1))",
        f"{TRAPS} steeper_linear_term",
    ),
    Fault(
        "a concave term counts as convex",
        FOLDER + "convexity.py",
        "bends[v].scaled(w)",
        "bends[v].scaled(abs(w))",
        f"{TRAPS} softplus_terms",
    ),
    Fault(
        "the far field ignores the biases",
        FOLDER + "far_field.py",
        "2 * layer.b.magnitude",
        "0 * layer.b.magnitude",
        f"{TRAPS} far_from",
    ),
    Fault(
        "the far field lets a slower neuron stay small",
        FOLDER + "far_field.py",
        "np.where(gap >= 0, exp_range(exponent, exponent).upper, np.inf)",
        "exp_range(exponent, exponent).upper",
        f"{TRAPS} far_from",
    ),
    Fault(
        "softplus counts as even",
        "symmorse/networks/circuit.py",
        "return _ONE, Fraction(sigma.odd_slope), _ZERO",
        "return _ONE, _ZERO, _ZERO",
        f"{EXACT} disguised",
    ),
    Fault(
        "a root of zero counts as smooth",
        "symmorse/networks/formula_bounds.py",
        "if analytic and exponent.denominator > 1 and parts[0].sign <= 0:",
        "if False:",
        "tests/networks/test_activations_custom.py -k test_properties",
    ),
]
