"""User studies: a questionnaire's definition, and the analysis of its answers."""

from b2p.experiments.survey.analysis import analyze_survey
from b2p.experiments.survey.questionnaire import Questionnaire
from b2p.experiments.survey.result import SurveyAnalysis

__all__ = ["Questionnaire", "SurveyAnalysis", "analyze_survey"]
