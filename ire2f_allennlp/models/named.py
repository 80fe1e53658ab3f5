"""The papers' names for `biaf` with one refiner."""

from typing import Any

from allennlp.common import Lazy
from allennlp.models import Model

from ire2f_allennlp.models.biaf import Biaf
from ire2f_allennlp.refiners.ire2f import Ire2f


@Model.register("biaf_ire2f")
class BiafIre2f(Biaf):
    """`refiner` holds the settings of IRE²F, which runs after any other `refiners`."""

    def __init__(self, refiner: Lazy[Ire2f] = Lazy(Ire2f), **kwargs: Any) -> None:
        kwargs["refiners"] = [*(kwargs.get("refiners") or []), refiner]
        super().__init__(**kwargs)
