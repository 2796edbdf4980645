"""A saved certificate of each kind. `python -m tests.certificates.saved` writes them anew."""

import json
from pathlib import Path

from symmorse.networks import to_data
from tests.commands import CASES, run

FOLDER = Path(__file__).parent / "files"
LP_18 = CASES / "small-regions/lp-18-counterexample.json"
COMMANDS = {
    "rank-theorem": ("analyze", CASES / "small-morse/kk-3-17.json"),
    "normal-form": ("analyze", CASES / "small-morse/kk-3-14.json"),
    "critical-points": ("analyze", CASES / "morse/wave-1-8-tanh.json"),
    "two-inputs": ("analyze", CASES / "small-morse/kk-3-25c-narrow-morse.json", "--domain=-1:2"),
    "constant": ("analyze", CASES / "small-morse/kk-3-26b.json"),
    "components": ("analyze", CASES / "small-regions/trap-touch-at-point.json"),
    "connectivity-theorem": ("analyze", CASES / "small-regions/lp-24i.json"),
    "level": ("analyze", LP_18, "--output=0-1", "--level=1/2", "--domain=-4:5"),
    "path": ("path", LP_18, "--from=3,1", "--to=7,-2"),
    "smooth-path": (
        "path",
        CASES / "small-morse/kk-3-17.json",
        "--level=-9",
        "--from=0,0,0",
        "--to=1,2,1",
    ),
    "no-path": ("path", LP_18, "--from=3,1", "--to=-3,1"),
    "kk-3-9": ("search", "KK-3.9", "--cases=1"),
    "kk-3-11": ("search", "KK-3.11", "--cases=1"),
    "lp-18": ("search", "LP-18", "--cases=1"),
    "lp-20": ("search", "LP-20", "--cases=1"),
    "kk-3-16-without-full-rank": ("search", "KK-3.16", "--drop=full_rank"),
    "kk-c-1-without-monotone": ("search", "KK-C.1", "--drop=monotone"),
    "neural-ode": ("analyze", CASES / "small-flows/kk-4-15.json"),
    "shape": ("topology", LP_18, "--output=0-1", "--level=1/2", "--domain=-4:5"),
    "whole-line": ("analyze", CASES / "small-morse/kk-3-24.json"),
}
PARTLY_RECHECKED = ("neural-ode", "shape", "whole-line")


def saved(name):
    return json.loads((FOLDER / f"{name}.json").read_text("utf-8"))


def forged(network, *claims, **header):
    """A certificate that makes these claims of an MLP, or of its data."""
    network = network if isinstance(network, dict) else to_data(network)
    start = {"format": "symmorse-certificate", "version": 1, "network": network}
    return {**start, **header, "claims": list(claims)}


if __name__ == "__main__":
    for name, command in COMMANDS.items():
        print(name, run(*command, "--certificate", FOLDER / f"{name}.json").err)
