from .choosing import select
from .classifier import BayesNetClassifier
from .selection import Candidate, Selection

__all__ = ["BayesNetClassifier", "Candidate", "Selection", "select"]
