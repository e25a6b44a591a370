"""What users hold: ids in, ids out, and a file."""

from b2p.recommender.recommender import Recommender, fit, load

__all__ = ["Recommender", "fit", "load"]
