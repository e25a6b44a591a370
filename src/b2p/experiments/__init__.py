"""Online judgement: A/B/n tests, bandits, off-policy estimates and user studies."""

from b2p.experiments.analysis.result import Analysis
from b2p.experiments.analysis.running import analyze
from b2p.experiments.bandits import Bandit, Counts
from b2p.experiments.counterfactual.estimators import policy_value
from b2p.experiments.counterfactual.running import off_policy
from b2p.experiments.definition import Experiment
from b2p.experiments.planning.running import plan

__all__ = [
    "Analysis",
    "Bandit",
    "Counts",
    "Experiment",
    "analyze",
    "off_policy",
    "plan",
    "policy_value",
]
