"""The checker of certificates.

It shares no mathematics with the rest of symmorse, on purpose: it reads the network itself and
uses only the standard library and FLINT's rationals and balls.

To review it, start at `verification`, which lists the kinds of claim. Each kind is a class whose
`check` returns only if its statement is proved:

- `algebra`: ranks, normal forms and constancy;
- `critical`: critical points, on `derivatives` and `taylor`;
- `classes`: components and paths, on `cells`, `cones` and `segments`;
- `theorems`: hypotheses and counterexamples, on `statements`, `connectivity` and `images`;
- `topology`: Betti numbers and extrema, on `cells`.

`consistency` then holds the claims against one another.
"""

from symmorse.certificates.checker.outcomes import Outcome
from symmorse.certificates.checker.verification import Finding, Verification, verify

__all__ = ["Finding", "Outcome", "Verification", "verify"]
