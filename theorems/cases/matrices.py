"""Cases for the statements about matrices that are not those of one network."""

from __future__ import annotations

from symmorse import Case, strategies
from symmorse.lazy import st
from theorems.cases import draws


@draws("KK-3.6")
def lines(draw: st.DrawFn, without: str | None) -> Case:
    m, n = draw(st.integers(1, 4)), draw(st.integers(1, 4))
    A = draw(strategies.matrices(m, n, draw(st.integers(0, min(m, n)))))
    return {"A": A, "B": draw(strategies.matrices(m, n, min(m, n) - bool(without)))}


@draws("KK-C.3")
def rows(draw: st.DrawFn, without: str | None) -> Case:
    short = draw(st.integers(1, 3))
    long = short + draw(st.integers(int(without == "no_longer"), 2))
    n, m = (long, short) if without == "no_longer" else (short, long)
    C = draw(strategies.matrices(1, m, int(without != "nonzero_rows")))
    return {"A": draw(strategies.matrices(1, n, 1)), "C": C}
