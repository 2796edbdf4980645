from tests.soundness.harness import Fault

SMOOTH = "symmorse/regions/smooth"
COUNTS = "tests/regions/test_smooth.py -k"
PATHS = "tests/regions/test_paths.py -k"

FAULTS = [
    Fault(
        "a margin may climb through a wall",
        f"{SMOOTH}/cells.py",
        "may_grow, may_shrink = upper < self.upper, lower > self.lower",
        "may_grow, may_shrink = upper <= self.upper, lower >= self.lower",
        f"{COUNTS} wall",
    ),
    Fault(
        "only the margin with the least upper bound must rise",
        f"{SMOOTH}/bounds.py",
        "~(values.lower > least)",
        "~(values.upper > least)",
        f"{COUNTS} summit",
    ),
    Fault(
        "an oblique rise drops the spread of the gradient",
        f"{SMOOTH}/bounds.py",
        "along[:, :, 0, 0].lower > spread",
        "along[:, :, 0, 0].lower > 0",
        f"{COUNTS} summit",
    ),
    Fault(
        "a saddle may be left through a wall",
        f"{SMOOTH}/cells.py",
        "(may_grow & may_shrink)[rows]",
        "(may_grow | may_shrink)[rows]",
        f"{COUNTS} saddle",
    ),
    Fault(
        "a bounded activation hides a pole",
        f"{SMOOTH}/bounds.py",
        "defined[:, 0] &= np.isfinite(a.upper - a.lower).all(0)",
        "pass",
        f"{COUNTS} pole",
    ),
    Fault(
        "the upper bound omits the doubtful cells",
        f"{SMOOTH}/cover.py",
        "        if self.cells.doubtful.any():\n            return None\n",
        "",
        f"{COUNTS} early",
    ),
    Fault(
        "halves lose their neighbours' halves",
        f"{SMOOTH}/cover.py",
        "[(a >= 0) & (b >= 0)]",
        "[(a >= 0) & (b >= 0) & (np.minimum(a, b) < size - len(rows))]",
        f"{COUNTS} grid",
    ),
    Fault(
        "a margin that is zero on a wall may rise from it",
        f"{SMOOTH}/ties.py",
        "slopes.box.lower[..., i] >= 0 if side else slopes.box.upper[..., i] <= 0",
        "slopes.box.upper[..., i] >= 0 if side else slopes.box.lower[..., i] <= 0",
        f"{COUNTS} wall",
    ),
    Fault(
        "the walls of a window separate pieces",
        f"{SMOOTH}/cover.py",
        "if not walls_separate:",
        "if False:",
        f"{COUNTS} plane",
    ),
    Fault(
        "a tail ignores its slope",
        f"{SMOOTH}/tails.py",
        "all(t.sign > 0 for t in tails)",
        "all(t.sign >= 0 for t in tails)",
        f"{COUNTS} line",
    ),
    Fault(
        "an output that is not increasing is dropped",
        f"{SMOOTH}/margins.py",
        "is_difference and sigma.is_increasing().is_proved",
        "is_difference",
        f"{COUNTS} increasing",
    ),
    Fault(
        "a segment omits its last piece",
        "symmorse/regions/paths/proofs.py",
        "np.arange(_PIECES)",
        "np.arange(_PIECES - 1)",
        f"{PATHS} spike",
    ),
    Fault(
        "a window proves two ends apart",
        "symmorse/regions/paths/search.py",
        "chart.image or cover.encloses(a) or cover.encloses(b)",
        "True",
        f"{PATHS} whole_plane",
    ),
]
