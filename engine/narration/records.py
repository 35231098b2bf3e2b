"""Results as records for JSON."""

from typing import Any


def without_blank_error(record: dict[str, Any]) -> dict[str, Any]:
    """Only an approximate result has an ``error``."""
    return {key: value for key, value in record.items() if key != "error" or value is not None}
