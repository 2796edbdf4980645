from tests.soundness.harness import Fault

ENCLOSURE, SEARCH = "symmorse/enclosure/", "symmorse/morse/search/"
ACTIVATIONS = "tests/enclosure/test_activation_bounds.py -k"
NETWORKS = "tests/enclosure/test_network_bounds.py"
WHOLE, PARTS = "tests/morse/test_search.py -k", "tests/morse/test_search_parts.py"

FAULTS = [
    Fault(
        "a matrix product does not round",
        ENCLOSURE + "rounding.py",
        "(gamma(terms) * size + other.rad + TINY)",
        "(other.rad + TINY)",
        "tests/enclosure/test_rounding.py",
    ),
    Fault(
        "underflow is forgotten",
        ENCLOSURE + "rounding.py",
        "* 2 * UNIT) + TINY\n    return inflated",
        "* 2 * UNIT)\n    return inflated",
        "tests/enclosure/test_rounding.py",
    ),
    Fault(
        "the slope's peak between the ends is missed",
        ENCLOSURE + "activations/logistic.py",
        "(x.lower < 0) & (x.upper > 0)",
        "False",
        f"{ACTIVATIONS} ranges",
    ),
    Fault(
        "a table ignores the last cells of an interval",
        ENCLOSURE + "activations/tables.py",
        "last + 1 - (1 << level)]",
        "first]",
        f"{ACTIVATIONS} ranges",
    ),
    Fault(
        "a Taylor model's coefficients do not round",
        ENCLOSURE + "taylor_models.py",
        "size * gamma(W.shape[1] + 10) + FLOOR",
        "size * 0 + FLOOR",
        NETWORKS,
    ),
    Fault(
        "a deep network forgets the errors of early layers",
        ENCLOSURE + "wrapping.py",
        "            diagonal += new\n",
        "            diagonal += new / 2\n",
        f"{NETWORKS} -k worst",
    ),
    Fault(
        "a range in single precision is not widened",
        ENCLOSURE + "rounding.py",
        "    if given.dtype == np.float64:",
        '    if given.dtype.kind == "f":',
        "tests/enclosure/test_rounding.py",
    ),
    Fault(
        "a table's polynomials have no error",
        ENCLOSURE + "activations/tables.py",
        "np.where(is_accurate, errors, np.nan)",
        "np.where(is_accurate, 0, np.nan)",
        f"{ACTIVATIONS} ranges",
    ),
    Fault(
        "a remainder looks only to the right",
        ENCLOSURE + "activations/remainders.py",
        "np.maximum(left, right)",
        "right",
        f"{ACTIVATIONS} dense",
    ),
    Fault(
        "an even power is positive across zero",
        ENCLOSURE + "activations/series.py",
        "np.minimum(low, 0), low)",
        "low, low)",
        f"{ACTIVATIONS} series",
    ),
    Fault(
        "an undefined argument is hidden by a power",
        ENCLOSURE + "activations/series.py",
        "_only(u[0].is_finite, outer)",
        "outer",
        f"{ACTIVATIONS} series",
    ),
    Fault(
        "a product takes its own factor for its partner",
        ENCLOSURE + "products.py",
        "= minus + plus",
        "= plus + minus",
        f"{NETWORKS} -k product",
    ),
    Fault(
        "a zonotope forgets the later layers going back",
        ENCLOSURE + "wrapping.py",
        ".T + self._pending",
        ".T + 0 * self._pending",
        f"{NETWORKS} -k worst",
    ),
    Fault(
        "a Hessian ignores the spread of the slopes",
        ENCLOSURE + "wrapping.py",
        "(Ball(found[-1].mid, rounding) * slope).rad",
        "(Ball(found[-1].mid, rounding) * slope.mid).rad",
        f"{NETWORKS} -k deep",
    ),
    Fault(
        "a ridge is followed without its strongest neuron's neighbours",
        SEARCH + "dominance.py",
        "present[kept] | (present[dropped] & present[crossing])",
        "present[kept]",
        PARTS,
    ),
    Fault(
        "existence is claimed without Brouwer's test",
        SEARCH + "isolation.py",
        "(image.magnitude < 1).all(1)",
        "(np.abs(image.mid) < 1).all(1)",
        PARTS,
    ),
    Fault(
        "a point on a splitting plane counts twice",
        SEARCH + "isolation.py",
        "        occupied = hulls(occupied, clusters(occupied))\n",
        "",
        f"{WHOLE} splitting",
    ),
    Fault(
        "the index ignores the entries off the diagonal",
        SEARCH + "zero_tests.py",
        "(lower > others) | (upper < -others)",
        "(lower > 0) | (upper < 0)",
        PARTS,
    ),
    Fault(
        "a box that is given up is omitted",
        SEARCH + "pruning.py",
        "        self.blurred.append(boxes)\n",
        "        self.blurred.append(boxes[1:])\n",
        f"{WHOLE} open",
    ),
    Fault(
        "a point that straddles the wall is inside",
        SEARCH + "driver.py",
        "start < low and high < end",
        "start < high and low < end",
        f"{WHOLE} wall",
    ),
]
