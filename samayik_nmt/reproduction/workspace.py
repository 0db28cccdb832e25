"""The folder of a reproduction. Several processes may work in it at once, each on its own cell."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from samayik_nmt.corpus.build import build_corpus
from samayik_nmt.corpus.folder import Corpus, is_corpus
from samayik_nmt.corpus.published import MKB
from samayik_nmt.errors import UserError
from samayik_nmt.progress import tell
from samayik_nmt.reproduction.cells import Cell
from samayik_nmt.reproduction.experiment import Experiment, Recipes
from samayik_nmt.runs import Run
from samayik_nmt.storage import read_versioned_json, write_json

FORMAT = 1
_DESCRIPTION = "reproduction.json"


class Workspace:
    def __init__(self, folder: str | Path, recipes: Recipes) -> None:
        """Reads the folder and changes nothing."""
        self.folder, self.recipes = Path(folder), recipes
        # Listed first, so that a folder which another process is just creating is not taken for a stranger's.
        entries = [entry.name for entry in self.folder.iterdir()] if self.folder.is_dir() else []
        if (self.folder / _DESCRIPTION).is_file():
            if (begun := read_versioned_json(self.folder / _DESCRIPTION, FORMAT)["recipes"]) != recipes:
                raise UserError(f"{folder} was begun with --recipes {begun}. Pass that, or choose another --out.")
        elif self.folder.is_file() or any(not name.startswith(f".{_DESCRIPTION}") for name in entries):
            raise UserError(f"{folder} exists and is not a reproduction, so it was left alone. Choose another --out.")

    def create(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        write_json(self.folder / _DESCRIPTION, {"format": FORMAT, "recipes": self.recipes})
        for name in ("cells", "corpora", ".locks"):
            (self.folder / name).mkdir(exist_ok=True)

    def lock(self, name: str) -> FileLock:
        return FileLock(self.folder / ".locks" / name)

    @contextmanager
    def claim(self, cell: Cell) -> Iterator[bool]:
        """Yields False where another process is working on the cell."""
        try:
            held = self.lock(cell.name).acquire(timeout=0)
        except Timeout:
            yield False
            return
        with held:
            yield True

    def run(self, cell: Cell) -> Run:
        return Run(self.folder / "runs" / cell.name)

    def record(self, cell: Cell) -> dict[str, Any]:
        """`result`, with the `request` that it answers, once there is one; `failure` if the last attempt failed."""
        file = self.folder / "cells" / f"{cell.name}.json"
        return read_versioned_json(file, FORMAT) if file.exists() else {}

    def amend_record(self, cell: Cell, **fields: Any) -> None:
        write_json(self.folder / "cells" / f"{cell.name}.json", {**self.record(cell), "format": FORMAT, **fields})

    def has_record(self, cell: Cell) -> bool:
        return (self.folder / "cells" / f"{cell.name}.json").exists()

    def corpus_folder(self, name: str) -> Path:
        return self.folder / "corpora" / name

    def corpus(self, name: str, experiment: Experiment) -> Corpus:
        """Built on first use. Runs rest on it, so it is never built again from other sources."""
        folder, contents = self.corpus_folder(name), experiment.contents(name)
        origin = folder.with_suffix(".json")
        with self.lock(f"corpus-{name}"):
            if not is_corpus(folder):
                tell(f"Building the corpus in {folder}")
                # The builder would go on without MKB for users' own files, and every table needs it.
                next(MKB.pairs())
                write_json(origin, {"format": FORMAT, "sources": contents})
                return build_corpus(folder, sources=experiment.sources(name), raw=self.recipes == "paper")
        if (before := read_versioned_json(origin, FORMAT)["sources"]) != contents:
            raise UserError(
                f"The corpus {name} was built from {', '.join(before)}, and now {', '.join(contents)} is asked for. "
                "Pass the same --samayik and --itihasa as before, or choose another --out."
            )
        return Corpus(folder)
