"""The peers, each given the same float64 tables, as functions from a case to all marginals."""

from collections.abc import Callable

import numpy as np
import pyagrum as gum
from harness import Case

import sepset as ss

AllMarginals = Callable[[Case], list[np.ndarray]]


def to_pyagrum(net: ss.Network) -> gum.BayesNet:
    """Built in memory, because pyAgrum reads a file's numbers as float32."""
    bn = gum.BayesNet()
    for name, node in net.items():
        bn.add(gum.LabelizedVariable(name, name, list(node.states)))
    for name, node in net.items():
        for parent in reversed(node.parents):
            bn.addArc(parent, name)
        bn.cpt(name).fillWith(node.table.ravel().tolist())
    return bn


def pyagrum_engine(net: ss.Network, engine: str) -> AllMarginals:
    bn = to_pyagrum(net)
    inference = getattr(gum, engine)(bn)

    def all_marginals(case: Case) -> list[np.ndarray]:
        inference.setEvidence({name: net[name].states.index(state) for name, state in case.items()})
        inference.makeInference()
        return [inference.posterior(node).toarray() for node in range(bn.size())]

    return all_marginals


def compiled_knowledge(net: ss.Network) -> AllMarginals:
    """By its default compiler, unless that makes a circuit that sums to zero, as on alarm."""
    from ck.pgm import PGM
    from ck.pgm_circuit.marginals_program import MarginalsProgram
    from ck.pgm_compiler import DEFAULT_PGM_COMPILER, NamedPGMCompiler

    pgm = PGM()
    variables = {name: pgm.new_rv(name, node.states) for name, node in net.items()}
    for name, node in net.items():
        factor = pgm.new_factor(variables[name], *(variables[parent] for parent in node.parents))
        factor.set_dense().set_flat(*np.moveaxis(node.table, -1, 0).ravel().tolist())
    program = MarginalsProgram(DEFAULT_PGM_COMPILER(pgm))
    if program.wmc() == 0:
        program = MarginalsProgram(NamedPGMCompiler.FE_MIN_FILL_THEN_DEGREE(pgm))

    def all_marginals(case: Case) -> list[np.ndarray]:
        program.set_condition(*(variables[name](state) for name, state in case.items()))
        program.compute()
        return [marginal.copy() for marginal in program.result_marginals]

    return all_marginals
