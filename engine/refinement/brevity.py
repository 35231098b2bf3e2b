"""How little will do for a variant, which is solved only to be compared with a known answer."""

from dataclasses import dataclass

_SHARE = 2e-3  # of the difference


@dataclass(frozen=True)
class Brevity:
    value: float  # of the known answer
    error: float  # that is small enough however near to that the variant's value lies
    needs_spreads: bool  # else nothing is simulated only for their sake

    def allowed_error(self, value: float) -> float:
        return max(self.error, _SHARE * abs(value - self.value))
