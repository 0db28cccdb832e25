"""From the plan to the tables."""

import gc
import os
import traceback
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from samayik_nmt.errors import Interrupted, UserError
from samayik_nmt.progress import tell
from samayik_nmt.recipe import merge_settings, read_recipe_file
from samayik_nmt.reproduction.cells import TABLES, Cell, choose_cells
from samayik_nmt.reproduction.experiment import Experiment, Recipes
from samayik_nmt.reproduction.formats import Table
from samayik_nmt.reproduction.measuring import measure
from samayik_nmt.reproduction.plan import Step, describe_plan, is_finished, make_plan
from samayik_nmt.reproduction.tables import make_tables
from samayik_nmt.reproduction.workspace import Workspace
from samayik_nmt.storage import write_text
from samayik_nmt.translation.translator import Decoding


@dataclass(frozen=True)
class Reproduction:
    folder: Path
    plan: list[Step]
    #: The tables that the chosen cells are part of, with every result that the folder holds.
    tables: list[Table]
    #: The reason, by name, for each cell that failed in this call.
    failures: dict[str, str]


def reproduce(
    out: str | Path | None = None,
    *,
    tables: Sequence[int] = TABLES,
    cells: Sequence[str] = (),
    recipes: Recipes = "paper",
    models: Sequence[str] = (),
    checkpoints: Mapping[str, str | Path] | None = None,
    samayik: Sequence[str | Path] = (),
    itihasa: Sequence[str | Path] = (),
    recipe: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    decoding: Decoding | None = None,
    limit: int | None = None,
    google: bool = False,
    run: bool = True,
) -> Reproduction:
    """Run the cells that are not finished and write the tables. With `run` off, only read what the folder holds."""
    if int(os.environ.get("WORLD_SIZE", 1)) > 1:
        raise UserError("reproduce gives each cell one device. Start it once for each GPU, with CUDA_VISIBLE_DEVICES.")
    settings = merge_settings(read_recipe_file(recipe) if recipe else {}, settings or {})
    files = {"samayik": samayik, "itihasa": itihasa}
    experiment = Experiment(recipes, models, checkpoints or {}, files, settings, decoding or Decoding(), limit)
    workspace = Workspace(out or f"runs/reproduce-{recipes}", recipes)
    plan = make_plan(choose_cells(tables, models, cells), experiment, workspace, google=google)
    failures = {}
    if run:
        tell(describe_plan(plan, workspace.folder))
        workspace.create()
        for step in plan:
            if step.is_due and (failure := _attempt(step.cell, experiment, workspace)):
                failures[step.cell.name] = failure
    made = _write_tables(workspace, models) if run else make_tables(workspace, models)
    wanted = {table for step in plan for table in step.tables}
    return Reproduction(workspace.folder, plan, [table for table in made if table.number in wanted], failures)


def _attempt(cell: Cell, experiment: Experiment, workspace: Workspace) -> str | None:
    """Returns the reason if the cell failed. An earlier result is replaced only by a new one."""
    with workspace.claim(cell) as claimed:
        if not claimed:
            tell(f"\n{cell.name}: left to the process that is working on it.")
        if not claimed or is_finished(cell, experiment, workspace):
            return None
        tell(f"\n{cell.name}")
        try:
            result = measure(cell, experiment, workspace)
        except Interrupted:
            raise
        except Exception as error:
            # Days of work may be waiting behind this cell, so nothing that it raises stops them.
            reason = str(error) if isinstance(error, UserError | OSError) else f"{type(error).__name__}: {error}"
            tell(f"{cell.name} failed: {reason}")
            workspace.amend_record(cell, failure=reason, traceback=traceback.format_exc())
            return reason
        finally:
            # A network is held by reference cycles, and the next one needs its memory.
            gc.collect()
        request = experiment.request(cell, workspace.run(cell))
        workspace.amend_record(cell, request=request, result=result, failure=None, traceback=None)
    return None


def _write_tables(workspace: Workspace, models: Sequence[str]) -> list[Table]:
    # Whoever writes last has also read last, and so leaves out no cell that another process finished.
    with workspace.lock("tables"):
        tables = make_tables(workspace, models)
        write_text(workspace.folder / "tables.md", "\n".join(table.markdown() for table in tables))
        write_text(workspace.folder / "tables.tex", "\n".join(table.latex() for table in tables))
    return tables
