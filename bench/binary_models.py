"""Random models of binary nodes with hidden causes, and the value of a formula on their tables."""

import re

import numpy as np


def graph_text(nodes, directed, bidirected):
    edges = [f"{a} -> {b}" for a, b in directed] + [f"{a} <-> {b}" for a, b in bidirected]
    return "dag { " + "; ".join([*nodes, *edges]) + " }"


class Model:
    """Each bidirected edge is a fair coin. A table has one axis for each node, in their order."""

    def __init__(self, nodes, directed, bidirected, chances):
        """`chances(shape)` gives a node's P(1) for each combination of its inputs."""
        self.nodes, self.factors = nodes, {}
        for i, node in enumerate(nodes):
            inputs = [nodes.index(a) for a, b in directed if b == node]
            coins = [len(nodes) + k for k, pair in enumerate(bidirected) if node in pair]
            one = chances((2,) * len(inputs + coins))
            self.factors[node] = (np.stack([1 - one, one], -1), [*inputs, *coins, i])

    def table(self, do=()):
        """The joint distribution. Along the axis of a node in `do`, it is that under each value."""
        terms = []
        for i, node in enumerate(self.nodes):
            terms += (np.ones(2), [i]) if node in do else self.factors[node]
        table = np.einsum(*terms, range(len(self.nodes)), optimize=True)
        return table / table.sum() * 2 ** len(do)

    def conditional(self, table, of, given):
        def only(names):
            others = tuple(i for i, node in enumerate(self.nodes) if node not in names)
            return table.sum(others, keepdims=True)

        return only([*of, *given]) / only(given)

    def evaluate(self, formula, table):
        """The formula of `graph identify` on `table`, for all values of all nodes at once.

        A summed node reuses the axis of the one that it hides, so primes can be dropped.
        """
        code = re.sub(r"P\((\w+)(?: \| ([^)]*))?\)", r'P("\1", "\2")', formula.replace("'", ""))
        code = re.sub(r"sum_\{([^}]*)\} \[", r'S("\1", ', code).replace("]", ")")
        full = np.ones((2,) * len(self.nodes))
        functions = {
            "P": lambda node, given: self.conditional(table, [node], given.split(", ")),
            "S": lambda names, term: (term * full).sum(
                tuple(map(self.nodes.index, names.split(", "))), keepdims=True
            ),
        }
        return eval(code, functions) * full
