"""How long a summary may be."""

from dataclasses import dataclass

from extsum_jax.errors import InputError


@dataclass(frozen=True)
class Budget:
    """At most one field is set. With none, the model chooses the length."""

    sentences: int | None = None  # exactly this many, or all there are
    words: int | None = None  # at most this many, but never an empty summary
    ratio: float | None = None  # this share of the distinct sentences, at least one

    def __post_init__(self) -> None:
        given = {name: value for name, value in vars(self).items() if value is not None}
        if len(given) > 1:
            raise InputError(f"give one length, not {' and '.join(given)}")
        if self.ratio is not None and not 0 < self.ratio <= 1:
            raise InputError(f"ratio must be above 0 and at most 1, not {self.ratio}")
        for name, value in given.items():
            if name != "ratio" and not (value >= 1 and value % 1 == 0):
                raise InputError(f"{name} must be a whole number of at least 1, not {value}")

    def __bool__(self) -> bool:
        return any(value is not None for value in vars(self).values())

    def sentence_count(self, available: int) -> int | None:
        """How many of `available` sentences to pick; None unless the budget counts sentences."""
        if self.ratio is not None:
            return min(available, max(1, int(self.ratio * available + 0.5)))
        return None if self.sentences is None else min(available, int(self.sentences))
