"""Running the parts of a benchmark that the command line names."""

import sys
from collections.abc import Callable


def run_named(*parts: Callable[[], None]) -> None:
    """All of them, if it names none."""
    by_name = {part.__name__: part for part in parts}
    for name in sys.argv[1:] or by_name:
        print(f"\n{name}\n")
        by_name[name]()
