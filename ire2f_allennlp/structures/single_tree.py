"""The Single model of Wang and Tu (2020)."""

from ire2f_allennlp.structures.graph import IndependentEdges
from ire2f_allennlp.structures.structure import Structure
from ire2f_allennlp.structures.tree import Tree


@Structure.register("single_tree")
class SingleTree(IndependentEdges, Tree):
    """Trains each edge as a yes or no, as a graph does, and decodes the likeliest tree."""
