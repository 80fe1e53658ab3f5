"""AllenNLP's entry point into this package: importing it registers every component."""

import importlib.metadata
import logging

import ire2f_allennlp.data.loader
import ire2f_allennlp.data.readers
import ire2f_allennlp.data.stock_graphs
import ire2f_allennlp.inference.predictor
import ire2f_allennlp.models.named
import ire2f_allennlp.modules.bilstm
import ire2f_allennlp.modules.embedders
import ire2f_allennlp.modules.transformer
import ire2f_allennlp.modules.word_vectors
import ire2f_allennlp.refiners.ire2f_plus
import ire2f_allennlp.structures.propositions
import ire2f_allennlp.structures.single_tree
import ire2f_allennlp.structures.tree_crf
import ire2f_allennlp.training.amsgrad
import ire2f_allennlp.training.evaluator
import ire2f_allennlp.training.fine_tuning
import ire2f_allennlp.training.optimization
import ire2f_allennlp.training.trainer  # noqa: F401

if any(importlib.metadata.distributions(name="allennlp")):
    logging.getLogger(__name__).warning(
        "The allennlp distribution is installed over the patched AllenNLP that ire2f-allennlp "
        "carries. Run `pip uninstall allennlp`, then reinstall ire2f-allennlp."
    )
