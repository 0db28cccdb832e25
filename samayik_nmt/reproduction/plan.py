"""What will be run, and what need not be."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from samayik_nmt.recipe import BUDGET
from samayik_nmt.reproduction.cells import STATISTICS, Cell
from samayik_nmt.reproduction.experiment import Experiment
from samayik_nmt.reproduction.workspace import Workspace
from samayik_nmt.runs import Run


@dataclass(frozen=True)
class Step:
    cell: Cell
    tables: Sequence[int]
    work: str
    status: str
    is_due: bool


def make_plan(
    cells: Mapping[Cell, Sequence[int]], experiment: Experiment, workspace: Workspace, *, google: bool
) -> list[Step]:
    """Resolves every recipe, so that a wrong setting is refused before any work."""
    steps = []
    for cell, tables in cells.items():
        record = workspace.record(cell)
        if is_finished(cell, experiment, workspace):
            status, is_due = "finished", False
        elif cell.system == "google" and not google:
            status, is_due = "needs --google", False
        elif record:
            status, is_due = "failed; try again" if record["failure"] else "settings changed", True
        else:
            status, is_due = "begun" if workspace.run(cell).exists else "to do", True
        steps.append(Step(cell, tables, _work(cell, experiment, workspace.run(cell)), status, is_due))
    return steps


def is_finished(cell: Cell, experiment: Experiment, workspace: Workspace) -> bool:
    return experiment.asks_for(cell, workspace.run(cell), workspace.record(cell).get("request"))


def describe_plan(steps: Sequence[Step], folder: Path) -> str:
    rows = [(step.cell.name, " ".join(map(str, step.tables)), step.status, step.work) for step in steps]
    rows.insert(0, ("Cell", "Tables", "Status", "Work"))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return "\n".join([f"Plan for {folder}: {sum(step.is_due for step in steps)} of {len(steps)} cells to run.", *lines])


def _work(cell: Cell, experiment: Experiment, run: Run) -> str:
    if cell == STATISTICS:
        return "count the published files"
    splits = " and ".join(cell.splits)
    if not cell.data:
        return f"score {experiment.checkpoint(cell) or cell.system} on {splits}"
    recipe = experiment.recipe(cell, run)
    budget = ", ".join(f"{name} {getattr(recipe, name):g}" for name in BUDGET if getattr(recipe, name))
    sources = " ".join(experiment.sources(cell.corpus))
    return f"train {recipe.checkpoint or 'from scratch'} on {sources} ({budget}), score on {splits}"
