from tests.soundness.harness import Fault

CHECKER = "symmorse/certificates/checker"
CONSISTENCY = "tests/certificates/test_consistency.py"
FORGERIES = "tests/certificates/test_forgeries.py"
MODELS = "tests/certificates/test_models.py"
SHAPES = "tests/certificates/test_shapes.py"

FAULTS = [
    Fault(
        "a Taylor model drops the error of interpolation",
        f"{CHECKER}/taylor.py",
        "sixth * reach**6 * NODE_ERROR + ",
        "",
        MODELS,
    ),
    Fault(
        "a Taylor model drops the higher terms of an interpolant",
        f"{CHECKER}/taylor.py",
        " + sum(map(abs, fit[p + 1 :]))",
        "",
        MODELS,
    ),
    Fault(
        "a Taylor model drops the error of its argument",
        f"{CHECKER}/taylor.py",
        " + first * constant.rad()",
        "",
        MODELS,
    ),
    Fault(
        "a product of models drops its high terms",
        f"{CHECKER}/taylor.py",
        "if d + e > self.degree:",
        "if d + e > self.degree + 1:",
        MODELS,
    ),
    Fault(
        "a term that FLINT dropped counts as zero",
        f"{CHECKER}/formulas.py",
        "if series.prec >= length:",
        "if True:",
        CONSISTENCY,
    ),
    Fault(
        "the host's settings are not put back",
        f"{CHECKER}/verification.py",
        "ctx.prec, ctx.cap = before",
        "ctx.prec = before[0]",
        CONSISTENCY,
    ),
    Fault(
        "claims may contradict each other",
        f"{CHECKER}/verification.py",
        "        findings |= _contradicted(findings, known.clock)\n",
        "",
        CONSISTENCY,
    ),
    Fault(
        "a map may be defined nowhere",
        f"{CHECKER}/verification.py",
        "        findings |= _without_a_map(findings, subject, known)\n",
        "",
        CONSISTENCY,
    ),
    Fault(
        "a negative square counts as harmless",
        f"{CHECKER}/taylor.py",
        "is_square and coefficient >= 0",
        "is_square",
        MODELS,
    ),
    Fault(
        "a cover may omit boxes",
        f"{CHECKER}/critical.py",
        "        if waiting:\n",
        "        if False:\n",
        FORGERIES,
    ),
    Fault(
        "a cut hands each part the other's model",
        f"{CHECKER}/critical.py",
        "piece([low, middle], fmpq(-1), u), piece([middle, high], u, fmpq(1))",
        "piece([low, middle], u, fmpq(1)), piece([middle, high], fmpq(-1), u)",
        FORGERIES,
    ),
    Fault(
        "Newton's map need not contract",
        f"{CHECKER}/critical.py",
        "1 - _norm(arb_mat(identity(n)) - inverse * scaled)",
        "arb(1)",
        FORGERIES,
    ),
    Fault(
        "a point may lie on the domain's wall",
        f"{CHECKER}/network.py",
        "t > low and t < high",
        "t >= low and t <= high",
        FORGERIES,
    ),
    Fault(
        "pieces are joined through a tie",
        f"{CHECKER}/cells.py",
        "zeros >> cell.cuts == 0 and ",
        "",
        FORGERIES,
    ),
    Fault(
        "a path is tested only at its vertices",
        f"{CHECKER}/segments.py",
        "[*sorted(kinks), fmpq(1)]",
        "[fmpq(1)]",
        FORGERIES,
    ),
    Fault(
        "a pyramid need not be on the whole space",
        f"{CHECKER}/statements.py",
        "_PYRAMID = {\n    **_WHOLE_SPACE,\n",
        "_PYRAMID = {\n",
        FORGERIES,
    ),
    Fault(
        "a face in a tie belongs to a class",
        f"{CHECKER}/topology.py",
        "on_walls | -1 << cell.cuts",
        "on_walls",
        SHAPES,
    ),
    Fault(
        "every lower face counts as a facet",
        f"{CHECKER}/topology.py",
        "z != y and z & y == y",
        "False",
        SHAPES,
    ),
    Fault(
        "an extremum is tested only at its point",
        f"{CHECKER}/topology.py",
        "for vertex in cell.rays:",
        "for vertex in []:",
        SHAPES,
    ),
]
