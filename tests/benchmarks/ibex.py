"""IBEX's side of critical_points.py. It runs in an older Python, without symmorse."""

import json
import sys
import tempfile
import time


def search(gradient_source, sides, seconds):
    import codac  # it changes the processor's rounding mode

    with tempfile.NamedTemporaryFile("w", suffix=".txt") as source:
        source.write(gradient_source)
        source.flush()
        gradient = codac.Function(source.name)
    contractors = codac.CtcFwdBwd(gradient), codac.CtcNewton(gradient, 5e8, 1e-7, 0.2)
    bisector, points, stack = codac.LargestFirst(0, 0.45), [], [codac.IntervalVector(sides)]
    start = time.process_time()
    while stack and time.process_time() - start < seconds:
        box = stack.pop()
        for contractor in contractors:
            if not box.is_empty():
                contractor.contract(box)
        if box.is_empty():
            continue
        if box.max_diam() > 1e-7:
            stack.extend(bisector.bisect(box))
        elif all(distance(box.mid(), point) > 1e-6 for point in points):
            points.append(list(box.mid()))
    return time.process_time() - start, len(points), not stack


def distance(x, y):
    return max(abs(s - t) for s, t in zip(x, y, strict=True))


if __name__ == "__main__":
    print(json.dumps(search(*json.load(sys.stdin))))
