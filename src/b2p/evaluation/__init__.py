"""Offline judgement: split a log, fit models on the past, and compare their lists with the rest."""

from b2p.data.splits import ByItem, ByRating, ByTime, ByUser
from b2p.evaluation.candidates import Decoys
from b2p.evaluation.evaluating import evaluate
from b2p.evaluation.result import Evaluation

__all__ = ["ByItem", "ByRating", "ByTime", "ByUser", "Decoys", "Evaluation", "evaluate"]
