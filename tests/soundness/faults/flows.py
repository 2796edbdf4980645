from tests.soundness.harness import Fault

CALCULUS, MORSE = "symmorse/calculus/flows", "symmorse/morse/flows"
EXISTENCE = "tests/flows/test_existence.py -k"
CLOSED = "tests/flows/test_closed_forms.py -k"
POINTS = "tests/flows/test_flow_critical_points.py -k"

FAULTS = [
    Fault(
        "quadratic growth counts as linear",
        f"{CALCULUS}/growth.py",
        "degrees, ranges) <= 1]",
        "degrees, ranges) <= 2]",
        f"{EXISTENCE} blow_up_comes",
    ),
    Fault(
        "singularities of the field are ignored",
        f"{CALCULUS}/growth.py",
        "if interval_of(formula, ranges) is None:",
        "if False:",
        f"{EXISTENCE} no_proof",
    ),
    Fault(
        "a guessed half-line is not checked",
        f"{CALCULUS}/reach.py",
        "return inner & outer == inner",
        "return True",
        f"{EXISTENCE} no_proof",
    ),
    Fault(
        "a growing term counts as damping",
        f"{CALCULUS}/energy.py",
        "all(s * c <= 0 for c in row)",
        "all(s * c >= 0 for c in row)",
        f"{EXISTENCE} no_proof",
    ),
    Fault(
        "a blow-up after T is refused",
        f"{CALCULUS}/blow_up.py",
        "end <= network.T:",
        "end <= 2 * network.T:",
        f"{EXISTENCE} near_miss",
    ),
    Fault(
        "the trap of a blow-up may leak",
        f"{CALCULUS}/blow_up.py",
        "if wider.items() <= trap.items():",
        "if True:",
        f"{EXISTENCE} near_miss",
    ),
    Fault(
        "a closed form is checked at T only",
        f"{CALCULUS}/closed.py",
        "= time_range(network)",
        "= Interval.point(network.T)",
        f"{POINTS} pole_on_the_way",
    ),
    Fault(
        "a primitive may jump",
        f"{CALCULUS}/linear.py",
        " or _may_jump(found, s):",
        ":",
        f"{CLOSED} hidden_jump",
    ),
    Fault(
        "a critical point on the wall is inside",
        f"{MORSE}/critical.py",
        "list(inside), list(walls(Q.rows, ends)))",
        "[], [*inside, *walls(Q.rows, ends)])",
        f"{POINTS} several_inputs",
    ),
    Fault(
        "differences of solutions do not spread",
        f"{MORSE}/constant.py",
        "_closure(W, lambda v: A * v)",
        "W",
        f"{POINTS} too_small_to_see",
    ),
]
