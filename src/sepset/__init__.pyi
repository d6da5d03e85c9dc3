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
from .formats.network_files import example, read, write
from .graph.dag import DAG
from .inference.costs import Plan, plan
from .inference.distribution import Distribution
from .inference.questions import log_evidence, marginals, query
from .inference.table_posteriors import Posteriors, Written, posteriors, write_posteriors
from .model.network import Network
from .model.node import Node

__version__: str
__all__ = [
    "DAG",
    "DataError",
    "Distribution",
    "ImpossibleEvidence",
    "InvalidArgument",
    "InvalidModel",
    "Network",
    "Node",
    "ParseError",
    "Plan",
    "Posteriors",
    "SepsetError",
    "SepsetWarning",
    "TooLarge",
    "UnknownName",
    "Written",
    "example",
    "log_evidence",
    "marginals",
    "plan",
    "posteriors",
    "query",
    "read",
    "write",
    "write_posteriors",
]
