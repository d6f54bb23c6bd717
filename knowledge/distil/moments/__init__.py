"""Finds the parts of a run that may be worth a lesson, so that a model is asked about nothing else."""

from .finding import errors_met, find_moments
from .moment import History, Moment, moments_from_json, moments_to_json

__all__ = ["History", "Moment", "errors_met", "find_moments", "moments_from_json", "moments_to_json"]
