"""Step through a log in time, recommending and then updating, to see what freshness is worth."""

from b2p.evaluation.replay.result import Replay
from b2p.evaluation.replay.running import replay

__all__ = ["Replay", "replay"]
