"""What users hold: ids in, ids out, and a file to keep it in."""

from b2p.recommender.recommender import Recommender, fit, load
from b2p.recommender.requests import Entry, Request
from b2p.recommender.rules import RuleSet

__all__ = ["Entry", "Recommender", "Request", "RuleSet", "fit", "load"]
