"""When the exact subdivision gives up."""

from symmorse.budget import Budget, OutOfReach

MAX_BYTES = 3.5e9
MAX_DIMENSION = 20
MAX_BOX_DIMENSION = 16
MAX_WALLS = 2048


def require_memory(size: float) -> None:
    if size > MAX_BYTES:
        raise OutOfReach(f"the linear regions need more than {MAX_BYTES / 1e9:g} GB of memory")


def require_time(seconds: float, budget: Budget) -> None:
    """Work that cannot be stopped starts only if it can end about in time."""
    budget.charge(0)
    if seconds > 0.5 and seconds > budget.seconds_left + 0.5:
        raise OutOfReach("the time limit is too short for the linear regions")
