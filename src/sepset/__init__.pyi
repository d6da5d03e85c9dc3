from .errors import (
    DataError,
    ImpossibleEvidence,
    InvalidArgument,
    InvalidModel,
    ParseError,
    SepsetError,
    SepsetWarning,
    TooLarge,
    UnknownName,
)
from .formats.network_files import example, read, read_evidence, write, write_evidence
from .graph.dag import DAG
from .inference.costs import Plan, plan
from .inference.distribution import Distribution
from .inference.explainer import Explanation
from .inference.explanations import marginal_map, mpe, top_explanations
from .inference.imputation import impute
from .inference.information import Information, value_of_information
from .inference.questions import log_evidence, marginals, query
from .inference.samples import sample
from .inference.sensitivities import Sensitivity, sensitivity
from .inference.surprises import surprise
from .inference.table_pass import Written
from .inference.table_posteriors import Posteriors, posteriors
from .model.intervention import intervene
from .model.logistic import Logistic
from .model.network import Network
from .model.node import Node
from .model.noisy import NoisyMax, NoisyOr

__version__: str
__all__ = [
    "DAG",
    "DataError",
    "Distribution",
    "Explanation",
    "ImpossibleEvidence",
    "Information",
    "InvalidArgument",
    "InvalidModel",
    "Logistic",
    "Network",
    "Node",
    "NoisyMax",
    "NoisyOr",
    "ParseError",
    "Plan",
    "Posteriors",
    "Sensitivity",
    "SepsetError",
    "SepsetWarning",
    "TooLarge",
    "UnknownName",
    "Written",
    "example",
    "impute",
    "intervene",
    "log_evidence",
    "marginal_map",
    "marginals",
    "mpe",
    "plan",
    "posteriors",
    "query",
    "read",
    "read_evidence",
    "sample",
    "sensitivity",
    "surprise",
    "top_explanations",
    "value_of_information",
    "write",
    "write_evidence",
]
