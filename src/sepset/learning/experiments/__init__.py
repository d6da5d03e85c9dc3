"""Learning from experiments (Cooper and Yoo, 1999).

A row in which a variable was set says nothing of that variable's own distribution. For all others
it is a row like any, of the network in which that variable has no parents.
"""
