"""What the user asked for, and what that means for each cell."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from samayik_nmt.errors import UserError
from samayik_nmt.models.registry import FAMILIES
from samayik_nmt.recipe import ADJUSTABLE, Recipe, merge_settings, read_recipe_file
from samayik_nmt.reproduction.cells import STATISTICS, Cell
from samayik_nmt.runs import Run
from samayik_nmt.training.settings import resolve_recipe
from samayik_nmt.translation.translator import Decoding

Recipes = Literal["paper", "ours"]
_PAPER_RECIPES = Path(__file__).with_name("paper_recipes")
MODELS = [name for name in FAMILIES if name != "generic"]
_FLAG_FOR = {"model": "--model", "checkpoint": "--checkpoints", "direction": "--cells"}


@dataclass(frozen=True)
class Experiment:
    recipes: Recipes
    models: Sequence[str]
    #: By `FAMILY` or `FAMILY.DIRECTION`.
    checkpoints: Mapping[str, str | Path]
    #: For "samayik" and "itihasa", the files that stand in for it, if any.
    files: Mapping[str, Sequence[str | Path]]
    #: Recipe settings for every cell that trains.
    settings: Mapping[str, Any]
    decoding: Decoding
    limit: int | None

    def __post_init__(self) -> None:
        if self.recipes not in ("paper", "ours"):
            raise UserError(f"Unknown recipes {self.recipes!r}: use paper or ours.")
        if self.limit is not None and self.limit < 1:
            raise UserError(f"--limit must be at least 1; got {self.limit}.")
        for model in set(self.models) - set(MODELS):
            raise UserError(f"Unknown model {model!r}: use {', '.join(MODELS)}. --checkpoints swaps their weights.")
        for key in self.checkpoints.keys() - {model + end for model in MODELS for end in ("", ".en-sa", ".sa-en")}:
            raise UserError(f"--checkpoints {key}=...: name a family, such as mbart, or one way, such as mbart.en-sa.")
        for name in self.settings.keys() & _FLAG_FOR.keys():
            raise UserError(f"{name} differs from cell to cell, so it cannot be set for all. Use {_FLAG_FOR[name]}.")

    def checkpoint(self, cell: Cell) -> str | None:
        family = cell.system.removesuffix("-untuned")
        given = self.checkpoints.get(f"{family}.{cell.direction}") or self.checkpoints.get(family)
        return str(given) if given else None

    def training_settings(self, cell: Cell) -> dict[str, Any]:
        file = self._paper_recipe(cell)
        own = {"model": cell.system, "direction": cell.direction, "checkpoint": self.checkpoint(cell)}
        return merge_settings(read_recipe_file(file) if file else {}, self.settings, own)

    def recipe(self, cell: Cell, run: Run) -> Recipe:
        return resolve_recipe(None, self.training_settings(cell), run)[0]

    def sources(self, corpus: str) -> list[str]:
        """The words after `--sources` that build one of the three corpora."""
        return [str(source) for name in _parts(corpus) for source in self.files[name] or [name]]

    def contents(self, corpus: str) -> list[str]:
        """`sources`, with files named by what they hold and not by where they are."""
        return sorted(self._digests.get(source, source) for source in self.sources(corpus))

    def request(self, cell: Cell, run: Run) -> dict[str, Any]:
        """All that the cell's result depends on. A stored result stands while this stays the same."""
        if cell == STATISTICS:
            return {}
        system = _what_is_learned(self.recipe(cell, run)) if cell.data else None
        scoring = {"limit": self.limit, "decoding": asdict(self.decoding)}
        return {"system": system or self.checkpoint(cell), "corpus": self.contents(cell.corpus), **scoring}

    def asks_for(self, cell: Cell, run: Run, stored: Mapping[str, Any] | None) -> bool:
        """Whether a stored request is the present one. Settings that are newer than it count at their defaults."""
        if stored and cell.data:
            stored = {**stored, "system": _what_is_learned(Recipe(**stored["system"]))}
        return stored == self.request(cell, run)

    def departures(self, cell: Cell) -> list[str]:
        """Where the cell is not the paper's experiment, beyond the choice of recipes."""
        notes = []
        if cell.data and self.recipes == "paper" and not self._paper_recipe(cell):
            notes.append("The paper has no recipe for this model, so it has its own preset.")
        if checkpoint := self.checkpoint(cell):
            notes.append(f"From the checkpoint {_short(checkpoint)}, not the paper's.")
        if cell.data and (changed := {name: value for name, value in self.settings.items() if value is not None}):
            notes.append(f"Trained with {_listed(changed)}.")
        for name in _parts(cell.corpus) if cell.data else ():
            if files := ", ".join(map(_short, self.files[name])):
                notes.append(f"In place of the published {name} corpus, the pairs of {files}.")
        if decoding := dict(asdict(self.decoding).items() - asdict(Decoding()).items()):
            notes.append(f"Decoded with {_listed(decoding)}.")
        return notes

    def _paper_recipe(self, cell: Cell) -> Path | None:
        file = _PAPER_RECIPES / f"{cell.system}.toml"
        return file if self.recipes == "paper" and file.exists() else None

    @cached_property
    def _digests(self) -> dict[str, str]:
        digests = {}
        for given in (str(file) for files in self.files.values() for file in files):
            if not (file := Path(given)).is_file():
                raise UserError(f"{file} is not a file. --samayik and --itihasa take files of sentence pairs.")
            with file.open("rb") as stream:
                digests[given] = f"{file.name}@{hashlib.file_digest(stream, 'sha256').hexdigest()[:16]}"
        return digests


def _what_is_learned(recipe: Recipe) -> dict[str, Any]:
    return recipe.model_dump(mode="json", exclude=set(ADJUSTABLE))


def _parts(corpus: str) -> list[str]:
    return ["samayik", "itihasa"] if corpus == "combined" else [corpus]


def _short(path: str | Path) -> str:
    """Tables get published, and the folders above a file are nobody else's business."""
    return Path(path).name if Path(path).expanduser().exists() else str(path)


def _listed(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in sorted(settings.items()))
