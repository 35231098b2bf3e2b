"""How many random cases a test tries, and how long it waits."""

PATIENCE = 300  # seconds: enough for a busy machine to compile the kernels

all_seeds = False


def scaled(count):
    """A third, without ``--all-seeds``: of the cases, or of those that must turn out telling."""
    return count if all_seeds else count // 3
