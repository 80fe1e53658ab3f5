"""A grid: tables of systems by corpora, and the training runs that fill their cells."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from allennlp.common import FromParams, Params
from allennlp.common.checks import ConfigurationError
from allennlp.common.params import with_overrides

SPLITS = ("train", "dev", "test")
PLOTS = ("scores", "lengths")


@dataclass(kw_only=True)
class Settings(FromParams):
    """What `allennlp train` is given. A `config` is found from the grid's own folder."""

    config: str | None = None
    environment: dict[str, str] | None = None
    overrides: dict[str, Any] | None = None


@dataclass(kw_only=True)
class Corpus(Settings):
    train: str
    dev: str
    test: str | None = None


@dataclass(kw_only=True)
class System(Settings):
    name: str
    on: dict[str, Settings] | None = None  # by corpus


@dataclass(kw_only=True)
class Table(FromParams):
    key: str
    title: str
    corpora: list[str]
    systems: list[System]
    text: str = ""
    seeds: list[int] | None = None
    split: str = "dev"
    gains: list[list[str]] | None = None  # pairs of systems: the first less the second
    plot: str | None = None
    minutes: bool = False
    timed: bool = False

    @classmethod
    def from_params(cls, params: Params, *args: Any, **extras: Any) -> Table:
        for name in ("corpora", "systems", "seeds", "gains"):
            if not isinstance(params.get(name, None), list | None):
                raise ConfigurationError(f"table {params.get('key', '')}: {name} must be a list")
        return super().from_params(params, *args, **extras)

    def __post_init__(self) -> None:
        names = [system.name for system in self.systems]
        axes: dict[str, list[Any]] = {"corpus": self.corpora, "system": names}
        for kind, values in (axes | {"seed": self.all_seeds}).items():
            if not values or len(set(values)) < len(values):
                raise self.error(f"each {kind} must come once, and there must be one: {values}")
        if not self.key.replace("-", "_").isidentifier():  # it names files
            raise self.error("a key is a letter, and then letters, digits and hyphens")
        require_known(f"table {self.key}: split", [self.split], SPLITS)
        require_known(f"table {self.key}: plot", [self.plot] if self.plot else [], PLOTS)
        for pair in self.gains or ():
            require_known(f"table {self.key}: system", pair, names)
            if len(pair) != 2:
                raise self.error(f"a gain is of two systems, not {pair}")
        if self.plot == "lengths" and not self.gains:
            raise self.error("a plot of lengths shows `gains`, and there are none")

    @property
    def all_seeds(self) -> list[int]:
        return [1] if self.seeds is None else self.seeds

    def error(self, cause: str) -> ConfigurationError:
        return ConfigurationError(f"table {self.key}: {cause}")


@dataclass
class Run:
    """One training, which several cells may share. Its paths start from the grid's `data`."""

    name: str
    config: dict[str, Any]
    timed: bool
    scored: list[str] = field(default_factory=list)

    @cached_property
    def key(self) -> str:
        """The same for the same config and seed, whatever the grid calls them."""
        text = json.dumps([self.config, self.timed], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()[:12]


@dataclass(kw_only=True)
class Grid(FromParams):
    path: Path
    title: str
    corpora: dict[str, Corpus]
    tables: list[Table]
    text: str = ""
    data: str = "."

    def __post_init__(self) -> None:
        if len({table.key for table in self.tables}) < len(self.tables):
            raise ConfigurationError("two tables have the same key")
        for table in self.tables:
            named = [name for system in table.systems for name in system.on or ()]
            require_known(f"table {table.key}: corpus", table.corpora + named, list(self.corpora))
            for name in table.corpora:
                if getattr(self.corpora[name], table.split) is None:
                    raise table.error(f"corpus {name} has no {table.split} file")

    @classmethod
    def read(cls, path: Path) -> Grid:
        params = Params.from_file(str(path))
        try:
            return cls.from_params(params, path=path)
        except (ConfigurationError, TypeError, ValueError) as error:
            raise ConfigurationError(f"{path}: {error}") from None

    @property
    def records(self) -> Path:
        return self.path.with_suffix("")

    def file(self, name: str) -> Path:
        return (self.path.parent / self.data / name).resolve()

    def cells(self, table: Table) -> Iterator[tuple[System, str, int]]:
        """Seed by seed, so that a table is whole as early as can be."""
        for seed in table.all_seeds:
            for corpus in table.corpora:
                for system in table.systems:
                    yield system, corpus, seed

    def run(self, table: Table, system: System, corpus_name: str, seed: int) -> Run:
        """A system's settings go over its corpus's, and those in its `on` over both."""
        corpus = self.corpora[corpus_name]
        layers = [corpus, system, (system.on or {}).get(corpus_name, Settings())]
        files = [layer.config for layer in layers if layer.config]
        if not files:
            raise table.error(f"neither {system.name} nor {corpus_name} names a config")
        environment = {"TRAIN_PATH": corpus.train, "DEV_PATH": corpus.dev}
        overrides = {"train_data_path": corpus.train, "validation_data_path": corpus.dev}
        for layer in layers:
            environment |= layer.environment or {}
            overrides |= layer.overrides or {}
        config = _evaluate(self.path.parent / files[-1], json.dumps(environment))
        try:
            config = with_overrides(config, overrides)
        except ValueError as error:
            raise table.error(f"invalid overrides for {system.name}: {error}") from error
        seeds = dict.fromkeys(("random_seed", "numpy_seed", "pytorch_seed"), seed)
        name = f"{system.name} on {corpus_name}, seed {seed}"
        return Run(name, config | seeds, table.timed, [getattr(corpus, table.split)])


@cache
def _evaluate(path: Path, environment: str) -> dict[str, Any]:
    """Jsonnet takes a tenth of a second for each file, and many runs share a config."""
    return Params.from_file(str(path), ext_vars=json.loads(environment)).as_dict(quiet=True)


def require_known(kind: str, names: list[str], known: list[str] | tuple[str, ...]) -> None:
    for name in names:
        if name not in known:
            raise ConfigurationError(f"{kind} {name!r} is not one of: {', '.join(known)}")
