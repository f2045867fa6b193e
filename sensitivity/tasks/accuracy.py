"""How often a model is right, beside always giving the commonest label."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Self

from scipy.special import bdtrc

_LEAST_REDUCTION, _LEVEL, _FEWEST = 0.1, 0.05, 20


@dataclass(frozen=True)
class Accuracy:
    count: int
    share: float
    majority: float
    """The commonest label's share of the same sentences."""

    @classmethod
    def of(cls, answers: Iterable[tuple[Hashable, Hashable]]) -> Self | None:
        """From each sentence's label and prediction. Sentences that lack either are left out."""
        pairs = [pair for pair in answers if None not in pair]
        if not pairs:
            return None
        commonest = max(Counter(label for label, _ in pairs).values())
        right = sum(label == predicted for label, predicted in pairs)
        return cls(len(pairs), right / len(pairs), commonest / len(pairs))

    @classmethod
    def from_results(cls, results: Mapping[str, float]) -> Self | None:
        if "accuracy" not in results:
            return None
        return cls(int(results["held_out"]), results["accuracy"], results["majority"])

    def as_results(self) -> dict[str, float]:
        results = {"held_out": self.count, "accuracy": self.share, "majority": self.majority}
        reduction = self.error_reduction
        return results if reduction is None else results | {"error_reduction": reduction}

    @property
    def error_reduction(self) -> float | None:
        return (self.share - self.majority) / (1 - self.majority) if self.majority < 1 else None

    @property
    def beats_chance(self) -> bool:
        """It gains enough to matter, and more than luck would (a one-sided binomial test)."""
        luck = bdtrc(round(self.share * self.count) - 1, self.count, self.majority)
        return (self.error_reduction or 0) >= _LEAST_REDUCTION and bool(luck <= _LEVEL)

    @property
    def near_chance(self) -> bool:
        """A handful of sentences cannot show that, and nor can sentences of one label."""
        return self.count >= _FEWEST and self.majority < 1 and not self.beats_chance

    def __str__(self) -> str:
        return (
            f"{self.share:.0%} of {self.count} sentences, "
            f"where the commonest label has {self.majority:.0%}"
        )
