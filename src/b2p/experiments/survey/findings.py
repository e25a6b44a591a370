"""Everything that an analysis found."""

from dataclasses import dataclass, field
from math import nan

import numpy as np

from b2p.experiments.survey.comparisons import Comparison
from b2p.experiments.survey.confirmatory import Confirmation
from b2p.experiments.survey.exploratory import Exploration
from b2p.experiments.survey.questionnaire import Questionnaire
from b2p.experiments.survey.reliability import Reliability
from b2p.experiments.survey.sample import Sample
from b2p.experiments.survey.structural import Structure
from b2p.kernels.arrays import Doubles
from b2p.metrics.estimates import Estimate, mean_of


@dataclass
class Findings:
    """A part that could not be had is None, and the sample's problems say why."""

    questionnaire: Questionnaire
    sample: Sample
    reliability: dict[str, Reliability]
    comparisons: list[Comparison]
    exploration: Exploration | None = None
    confirmation: Confirmation | None = None
    factor_scores: dict[str, Doubles] = field(default_factory=dict)
    structure: Structure | None = None

    def omega(self, construct: str) -> float:
        return self.confirmation.omega[construct] if self.confirmation else nan

    def ave(self, construct: str) -> float:
        return self.confirmation.ave[construct] if self.confirmation else nan

    def means(self) -> dict[str, dict[str, Estimate]]:
        """Of each construct and behaviour: in each condition, or else for "everyone"."""
        groups = self.sample.groups or {"everyone": np.ones(len(self.sample), np.bool_)}
        return {
            metric: {name: mean_of(values[group]) for name, group in groups.items()}
            for metric, values in (self.sample.scores() | self.sample.behaviour).items()
        }
