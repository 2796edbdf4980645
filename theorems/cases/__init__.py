"""What searches need beyond the statements themselves. The ledger loads it only on demand.

A statement about a network needs nothing here, since the default search reads its hypotheses. The
draws are for statements about sets, matrices or one given field. The witnesses show that a
hypothesis is necessary, and are checked anew each time.
"""

from collections.abc import Callable

from symmorse import Case, ledger


def draws[MakesCase: Callable[..., Case]](*ids: str) -> Callable[[MakesCase], MakesCase]:
    """The draw of the statements with these ids."""

    def attach(make: MakesCase) -> MakesCase:
        for name in ids:
            ledger()[name].draw(make)
        return make

    return attach


def witness[MakesCase: Callable[..., Case]](
    name: str, without: str
) -> Callable[[MakesCase], MakesCase]:
    """A counterexample to the statement without this hypothesis."""
    return ledger()[name].witness(without)
