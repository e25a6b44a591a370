"""RQ2: what does Metadata Infusion buy in coverage, and at what cost in MAP? (section 5.3)"""

from collections.abc import Sequence
from dataclasses import dataclass

from b2p.evaluation.result import Evaluation

KAPPAS = (0.02, 0.1, 0.5, 1.0, 5.0)


@dataclass(frozen=True)
class Trade:
    """The shares are of the model's figures without infusion."""

    model: str
    group: str
    price: float  # the paper's loss of MAP, which κ is chosen to stay within
    least_gain: float  # of coverage, for the claim to hold
    most_loss: float  # of MAP, likewise

    def label(self, kappa: float) -> str:
        return f"{self.model} κ={kappa:g}" if kappa else self.model

    def choose(self, validated: Evaluation, kappas: Sequence[float]) -> float:
        """The κ with the most coverage at the paper's price, or failing that the smallest."""

        def value(kappa: float, metric: str) -> float:
            return validated.figures.estimate(self.label(kappa), metric, self.group).value

        cheap = [k for k in kappas if value(k, "map") >= (1 - self.price) * value(0, "map")]
        return max(cheap, key=lambda kappa: value(kappa, "coverage"), default=min(kappas))


EASE_TRADE = Trade("ease", "returning", price=0.02, least_gain=0.05, most_loss=0.05)
TWO_P_TRADE = Trade("2p", "cold", price=0.17, least_gain=1.0, most_loss=0.25)
