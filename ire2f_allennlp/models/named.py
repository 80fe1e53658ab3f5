"""The papers' names for `biaf` with one refiner.

In each, `refiner` holds that refiner's settings, and it runs after any other `refiners`.
"""

from typing import Any

from allennlp.common import Lazy
from allennlp.models import Model

from ire2f_allennlp.models.biaf import Biaf
from ire2f_allennlp.refiners.gnn import Gnn
from ire2f_allennlp.refiners.hord import Hord
from ire2f_allennlp.refiners.ire2f import Ire2f
from ire2f_allennlp.refiners.jssrd import Jssrd
from ire2f_allennlp.refiners.srd import Srd


def _ending_in(refiner: Lazy[Any], settings: dict[str, Any]) -> dict[str, Any]:
    return settings | {"refiners": [*(settings.get("refiners") or []), refiner]}


@Model.register("biaf_ire2f")
class BiafIre2f(Biaf):
    def __init__(self, refiner: Lazy[Ire2f] = Lazy(Ire2f), **kwargs: Any) -> None:
        super().__init__(**_ending_in(refiner, kwargs))


@Model.register("biaf_srd")
class BiafSrd(Biaf):
    def __init__(self, refiner: Lazy[Srd] = Lazy(Srd), **kwargs: Any) -> None:
        super().__init__(**_ending_in(refiner, kwargs))


@Model.register("biaf_jssrd")
class BiafJssrd(Biaf):
    def __init__(self, refiner: Lazy[Jssrd] = Lazy(Jssrd), **kwargs: Any) -> None:
        super().__init__(**_ending_in(refiner, kwargs))


@Model.register("biaf_hord")
class BiafHord(Biaf):
    def __init__(self, refiner: Lazy[Hord] = Lazy(Hord), **kwargs: Any) -> None:
        super().__init__(**_ending_in(refiner, kwargs))


@Model.register("biaf_gnn")
class BiafGnn(Biaf):
    def __init__(self, refiner: Lazy[Gnn] = Lazy(Gnn), **kwargs: Any) -> None:
        super().__init__(**_ending_in(refiner, kwargs))
