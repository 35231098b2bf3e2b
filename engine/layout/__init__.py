"""Where nodes go, without Qt."""

from engine.layout.arranging import arrange
from engine.layout.spreading import placed, rearranged

__all__ = ["arrange", "placed", "rearranged"]
