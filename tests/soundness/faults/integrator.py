from tests.soundness.harness import Fault

FLOW = "symmorse/enclosure/flow/"
STAGES = "tests/flows/test_integrator_stages.py"
QUICK = "tests/flows/test_integrator.py -k"

PAST_KINKS = "tests/flows/test_kinks.py"
MODEL = "tests/flows/test_flow_model.py"


def fault(name, file, right, wrong, tests):
    return Fault(name, FLOW + file, right, wrong, tests)


FAULTS = [
    fault(
        "a product is not charged for its cut terms",
        "stages.py",
        "up(cut + rounding * in_full + carried)",
        "up(rounding * in_full + carried)",
        STAGES,
    ),
    fault(
        "the error does not grow along the ray",
        "stages.py",
        "np.minimum(growth / k, 1 / room)",
        "(1 / k)",
        STAGES,
    ),
    fault(
        "a function ignores its operand's error",
        "stages.py",
        "up(up(on_ray + (slope.total + slope_error) * e) / (1 - exponent))",
        "up(on_ray / (1 - exponent))",
        STAGES,
    ),
    fault(
        "a tail is bounded from the centre of the ray",
        "stages.py",
        "else -z) - reach",
        "else -z)",
        STAGES,
    ),
    fault(
        "a linear combination does not round",
        "program.py",
        "up(radius + rounding * np.abs(middle))",
        "up(radius)",
        STAGES,
    ),
    fault(
        "the Jacobian is bounded on the polynomial, not on the tube",
        "step.py",
        "up(self.top + radius)",
        "up(self.top)",
        STAGES,
    ),
    fault(
        "the mean of the defect is taken from the first half of the step",
        "step.py",
        "up(early / 2 + defect / (k + 1))",
        "up(early / 2)",
        f"{STAGES} -k mean",
    ),
    fault(
        "the top degree of the polynomial causes no error",
        "propagation.py",
        " + times(np.abs(A) + D, step.top)",
        "",
        f"{STAGES} -k step",
    ),
    fault(
        "the last sum of a step does not round",
        "integrator.py",
        "up(found.local + rounding)",
        "up(found.local)",
        f"{STAGES} -k step",
    ),
    fault(
        "the tube is not confirmed",
        "propagation.py",
        "(reach < trial) & np.isfinite(local + trial)",
        "np.isfinite(local + trial)",
        f"{STAGES} -k step",
    ),
    fault(
        "old errors do not move with the flow",
        "integrator.py",
        "found.matrix @ models.generators",
        "models.generators",
        f"{QUICK} last_bit",
    ),
    fault(
        "a kink is looked for only at the centre",
        "kinks.py",
        "up(self._by_power[0] + self._approach(disc) + error)",
        "up(error)",
        PAST_KINKS,
    ),
    fault(
        "a ramp is not charged for passing its kink",
        "kinks.py",
        " + np.maximum(beyond, 0) * in_full",
        "",
        PAST_KINKS,
    ),
    fault(
        "a slope is taken as known at its jump",
        "kinks.py",
        "< 0, 0.0, in_full)",
        "< 0, 0.0, 0.0)",
        PAST_KINKS,
    ),
    fault(
        "a tile that met a kink counts as holomorphic",
        "splitting.py",
        "        if not self.past_kinks:\n",
        "        if False:\n",
        PAST_KINKS,
    ),
    fault(
        "a tile that stopped early counts",
        "splitting.py",
        "is_through = cohort.models.obstacle == Obstacle.NONE",
        "is_through = cohort.models.time >= 0",
        f"{QUICK} existence",
    ),
    fault(
        "a half is expanded about the wrong centre",
        "splitting.py",
        "[at[1], at[0] % 2]",
        "[at[1], 0 * at[0]]",
        f"{QUICK} tile",
    ),
    fault(
        "errors are forgotten between legs",
        "splitting.py",
        "(W @ models.generators).magnitude.sum(2) + ",
        "",
        f"{QUICK} tile",
    ),
    fault(
        "derivatives stay in the frame of their tile",
        "tiles.py",
        "result @ inverse(tiles.frame)[",
        "result @ tiles.frame[",
        f"{MODEL} -m slow -k slanted",
    ),
    fault(
        "Cauchy's estimate forgets the distance to the rim",
        "tiles.py",
        "1 / (gap * (1 + reach))",
        "1 / tiles.radius + 0 * gap",
        f"{QUICK} tile",
    ),
    fault(
        "a cell without a tile counts as covered",
        "atlas.py",
        "[np.maximum(self.links.tile, 0)]",
        "[self.links.tile] | (self.links.tile < 0)",
        f"{QUICK} existence",
    ),
]
