from . import classify, theory
from .distributions.dependence import Verdict, is_imap, numerically_independent
from .distributions.divergence import kl_divergence
from .distributions.imaps import from_joint, minimal_imap, reverse_arc
from .drawing.pictures import Picture, draw
from .effects.contrast import Contrast
from .effects.effect import Effect
from .effects.estimation import causal_effect
from .errors import (
    ClusterError,
    DataError,
    ImpossibleEvidence,
    InvalidArgument,
    InvalidModel,
    MissingExtra,
    MissingFile,
    NotIdentifiable,
    ParseError,
    SepsetError,
    SepsetWarning,
    TooLarge,
    UnknownName,
)
from .explorer.server import Explorer, explore
from .formats.dagitty import from_dagitty, to_dagitty
from .formats.network_files import example, read, read_evidence, write, write_evidence
from .graph.causal.adjustment import (
    AdjustmentCheck,
    adjustment_sets,
    check_adjustment,
    efficient_adjustment_set,
)
from .graph.causal.estimand import Estimand, identify
from .graph.causal.instruments import Instrument, instruments
from .graph.causal.marked import CausalGraph
from .graph.comparison import Comparison, compare
from .graph.d_separation import active_trail, d_connected_to, d_separated
from .graph.dag import DAG
from .graph.derivations import Derivation, DerivationStep, derive
from .graph.equivalence import EquivalenceClass, equivalence_class, equivalent
from .graph.implied import factorisation, implied_independences, local_markov
from .graph.moral import ancestral_graph, markov_blanket, moral_graph, relevant_nodes
from .graph.separation_reasons import Separation, TrailStep, explain_separation
from .graph.separators import irreducible_separators, minimum_separator
from .graph.statements import Independence
from .inference.continuous.mixture import Mixture
from .inference.costs import Plan, plan
from .inference.counterfactuals.question import counterfactual
from .inference.decisions.deciding import decide
from .inference.decisions.information import UtilityGain
from .inference.decisions.policy import Policy
from .inference.decisions.risk_profile import RiskProfile
from .inference.decisions.solving import ExpectedUtilities, expected_utilities, solve
from .inference.decisions.strategy import Strategy
from .inference.decisions.thresholds import DecisionThreshold
from .inference.decisions.trees import DecisionTree
from .inference.distribution import Distribution
from .inference.dynamic.forecasts import forecast
from .inference.dynamic.tracker import Tracker
from .inference.explanation_search import Explanation
from .inference.explanations import marginal_map, mpe, top_explanations
from .inference.imputation import impute
from .inference.information import Information, value_of_information
from .inference.interval import VarianceShare
from .inference.posteriors import posteriors
from .inference.posteriors_result import Posteriors
from .inference.prepared import PreparedNetwork, prepare
from .inference.questions import log_evidence, marginals, query
from .inference.samples import sample
from .inference.sensitivities import Sensitivity, sensitivity
from .inference.surprises import surprise
from .inference.table_runner import Written
from .inference.worked_query import EliminationStep, WorkedQuery, explain_query
from .learning.fitting import fit
from .learning.graphs.learn import learn
from .learning.latent import latent_classes
from .learning.parameters.online import OnlineLearner
from .learning.parameters.prequential import Rewards, predict_then_learn
from .learning.priors import BDeu, NetworkPrior, Pseudocount
from .learning.profiles import ClassProfiles, class_profiles
from .learning.scoring import IndependenceTest, independence_test, score
from .model.bins import Bins
from .model.continuous.node import GaussianNode
from .model.continuous.normal import Normal
from .model.continuous.softmax import Softmax
from .model.continuous.transform import Asinh
from .model.decisions.decision import Decision
from .model.decisions.diagram import InfluenceDiagram
from .model.decisions.utility import Utility
from .model.dynamic.lags import past
from .model.dynamic.network import DynamicNetwork
from .model.intervention import intervene
from .model.local.logistic import Logistic
from .model.local.noisy import NoisyMax, NoisyOr
from .model.network import Network
from .model.node import Node
from .reporting.report import report
from .tables.binning import EqualWidthBins, TargetBins
from .tables.sequences.wide import long_form
from .tables.sources.table_file import read_table
from .validation.averaging import averaged_graph
from .validation.cross_validation import cross_validate
from .validation.evaluation import evaluate
from .validation.figures import Measurement
from .validation.graph_checks import check_graph
from .validation.results import Validation, ValidationDifference
from .validation.strengths import arc_strengths
from .validation.target_scores import TargetScores

__version__: str
__all__ = [
    "DAG",
    "AdjustmentCheck",
    "Asinh",
    "BDeu",
    "Bins",
    "CausalGraph",
    "ClassProfiles",
    "ClusterError",
    "Comparison",
    "Contrast",
    "DataError",
    "Decision",
    "DecisionThreshold",
    "DecisionTree",
    "Derivation",
    "DerivationStep",
    "Distribution",
    "DynamicNetwork",
    "Effect",
    "EliminationStep",
    "EqualWidthBins",
    "EquivalenceClass",
    "Estimand",
    "ExpectedUtilities",
    "Explanation",
    "Explorer",
    "GaussianNode",
    "ImpossibleEvidence",
    "Independence",
    "IndependenceTest",
    "InfluenceDiagram",
    "Information",
    "Instrument",
    "InvalidArgument",
    "InvalidModel",
    "Logistic",
    "Measurement",
    "MissingExtra",
    "MissingFile",
    "Mixture",
    "Network",
    "NetworkPrior",
    "Node",
    "NoisyMax",
    "NoisyOr",
    "Normal",
    "NotIdentifiable",
    "OnlineLearner",
    "ParseError",
    "Picture",
    "Plan",
    "Policy",
    "Posteriors",
    "PreparedNetwork",
    "Pseudocount",
    "Rewards",
    "RiskProfile",
    "Sensitivity",
    "Separation",
    "SepsetError",
    "SepsetWarning",
    "Softmax",
    "Strategy",
    "TargetBins",
    "TargetScores",
    "TooLarge",
    "Tracker",
    "TrailStep",
    "UnknownName",
    "Utility",
    "UtilityGain",
    "Validation",
    "ValidationDifference",
    "VarianceShare",
    "Verdict",
    "WorkedQuery",
    "Written",
    "active_trail",
    "adjustment_sets",
    "ancestral_graph",
    "arc_strengths",
    "averaged_graph",
    "causal_effect",
    "check_adjustment",
    "check_graph",
    "class_profiles",
    "classify",
    "compare",
    "counterfactual",
    "cross_validate",
    "d_connected_to",
    "d_separated",
    "decide",
    "derive",
    "draw",
    "efficient_adjustment_set",
    "equivalence_class",
    "equivalent",
    "evaluate",
    "example",
    "expected_utilities",
    "explain_query",
    "explain_separation",
    "explore",
    "factorisation",
    "fit",
    "forecast",
    "from_dagitty",
    "from_joint",
    "identify",
    "implied_independences",
    "impute",
    "independence_test",
    "instruments",
    "intervene",
    "irreducible_separators",
    "is_imap",
    "kl_divergence",
    "latent_classes",
    "learn",
    "local_markov",
    "log_evidence",
    "long_form",
    "marginal_map",
    "marginals",
    "markov_blanket",
    "minimal_imap",
    "minimum_separator",
    "moral_graph",
    "mpe",
    "numerically_independent",
    "past",
    "plan",
    "posteriors",
    "predict_then_learn",
    "prepare",
    "query",
    "read",
    "read_evidence",
    "read_table",
    "relevant_nodes",
    "report",
    "reverse_arc",
    "sample",
    "score",
    "sensitivity",
    "solve",
    "surprise",
    "theory",
    "to_dagitty",
    "top_explanations",
    "value_of_information",
    "write",
    "write_evidence",
]
