"""The paper's three research questions (section 5), asked of any log."""

from b2p.evaluation.study.result import Study
from b2p.evaluation.study.running import study

__all__ = ["Study", "study"]
