"""Every command as a whole process: `python -m tests.benchmarks.commands [PART OF A ROW…]`."""

import json
import os
import subprocess
import sys
import tempfile
import time

REPEATS_UNDER_SECONDS = 2

ROWS = {
    "`analyze`, settled by a theorem": "analyze example:narrow",
    "`analyze`, critical points of 2-16-1": "analyze example:himmelblau",
    "`analyze`, regions of 2-16-16-2": "analyze example:rings",
    "`analyze`, a neural ODE": "analyze example:pendulum",
    "`analyze`, 784-512-512-1 tanh": "analyze {}/scalar-784.npz --activation tanh",
    "`analyze`, 784-256-256-10 leaky ReLU": "analyze {}/classes-784.npz --activation leaky_relu",
    "`analyze`, 784-256-256-10 ReLU": "analyze {}/classes-784.npz --activation relu",
    "`analyze`, 2-256-256-1 tanh": "analyze {}/wide.json",
    "`analyze`, 20 tanh layers of 8": "analyze {}/deep.json",
    "`analyze`, 2-16-16-1 tanh, weights × 10": "analyze {}/saturated.json",
    "`analyze`, 2-32-32-32-1 tanh of rank 2": "analyze {}/deficient.json",
    "`analyze`, weights near 1e-20": "analyze {}/tiny.json",
    "`analyze`, weights near 1e6": "analyze {}/huge.json",
    "`analyze`, 2-16-16-1 tanh on all of R²": "analyze {}/plane.json",
    "`analyze`, 1-200-1 tanh on all of R": "analyze {}/line.json",
    "`analyze`, 2-128-128-128-3 ReLU": "analyze {}/relu.json",
    "`analyze`, 20-64-64-3 ReLU": "analyze {}/relu-20.json",
    "`analyze`, 2-64-64-4 tanh": "analyze {}/smooth.json",
    "`analyze`, 3-16-16-3 tanh": "analyze {}/smooth-3.json",
    "`analyze --plot`": "analyze example:rings --plot {}/picture.png",
    "`analyze --html`": "analyze example:himmelblau --html {}/page.html",
    "`analyze --certificate`": "analyze example:wave --certificate {}/wave.json",
    "`verify` of it": "verify {}/wave.json",
    "`export` of it": "export {}/wave.json --coq {}/wave.v",
    "`eval`, 2-16-1": "eval example:himmelblau --at=1,2",
    "`eval`, 784-512-512-1": "eval {}/scalar-784.npz --activation tanh --at=@{}/x.npy",
    "`eval`, a neural ODE": "eval example:pendulum --at=1",
    "`derive`, 2-16-1": "derive example:himmelblau",
    "`derive`, 2-64-64-1": "derive {}/medium.json",
    "`path`, 2-16-16-2": "path example:rings --from=1.8,0 --to=-1.8,0.1",
    "`path`, 784-256-256-10 ReLU": (
        "path {}/classes-784.npz --activation relu --from=@{}/x.npy --to=@{}/y.npy"
    ),
    "`topology`, 2-16-1 tanh": "topology example:himmelblau",
    "`topology`, 2-16-16-2 leaky ReLU": "topology example:rings",
    "`theorems`": "theorems",
    "`theorems LP-A`": "theorems LP-A",
    "`prove KK-3.16`, 4-4-3-1": "prove KK-3.16 --widths 4-4-3-1",
    "`exercises`": "exercises --seed 1",
    "`check KK-3.16`": "check KK-3.16 example:narrow",
    "`check KK-3.16`, 784-512-512-1": "check KK-3.16 {}/scalar-784.npz --activation tanh",
    "`search KK-3.16`": "search KK-3.16",
    "`search LP-18`": "search LP-18",
    "`reproduce`": "reproduce",
    "`survey`, 300 of 2-5-1 tanh": "survey --widths 2-5-1 --samples 300 --domain=-3:3",
}


def measured(*arguments):
    """Wall and CPU seconds, peak megabytes, exit status and output."""
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    return wall, cpu, usage.ru_maxrss / 1024, os.waitstatus_to_exitcode(status), output


def outcome(command, status, output):
    if status > 1 or not output:
        return "failed"
    if command != "analyze":
        return ""
    report = json.loads(output)
    return "proved" if report["complete"] or report["components"] else "undecided"


def print_row(label, *arguments):
    runs = [measured(*arguments)]
    runs += [measured(*arguments) for _ in range(2 * (runs[0][0] < REPEATS_UNDER_SECONDS))]
    wall, cpu, memory, status, output = min(runs)
    answer = outcome(arguments[2], status, output) if arguments[0] == "-m" else ""
    print(f"| {label} | {wall:.2f} | {cpu:.2f} | {memory:.0f} | {answer} |", flush=True)


def main(parts):
    print("| Command | Seconds | CPU seconds | MB | Answer |\n|---|---|---|---|---|")
    baseline = "import sympy, networkx, hypothesis, numpy"
    print_row("Importing SymPy, NetworkX, Hypothesis and NumPy", "-c", baseline)
    with tempfile.TemporaryDirectory() as folder:
        # In another process, because a child's peak memory starts from its parent's.
        subprocess.run([sys.executable, "-m", "tests.benchmarks.inputs", folder], check=True)
        for label, command in ROWS.items():
            if any(part in label for part in parts):
                words = [word.replace("{}", folder) for word in command.split()]
                print_row(label, "-m", "symmorse", *words, "--json")


if __name__ == "__main__":
    main(sys.argv[1:] or [""])
