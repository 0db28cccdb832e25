"""From flags and a recipe file to a family, its checkpoint and the resolved recipe."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from samayik_nmt.errors import UserError
from samayik_nmt.languages import directions
from samayik_nmt.models.checkpoint import find_checkpoint
from samayik_nmt.models.family import Family
from samayik_nmt.models.registry import FAMILIES, describe
from samayik_nmt.recipe import BUDGET, Recipe, make_recipe, merge_settings, read_recipe_file
from samayik_nmt.runs import Run


def resolve_recipe(file: str | Path | None, flags: Mapping[str, Any], run: Run | None = None) -> tuple[Recipe, Family]:
    layers = [read_recipe_file(file) if file else {}, flags]
    asked = make_recipe(*layers)
    if (name := asked.model.lower()) in FAMILIES.keys() - {"generic"}:
        family, model = FAMILIES[name], name
        checkpoint = asked.checkpoint or family.default_checkpoint(directions(asked.direction)[0])
    else:
        model, checkpoint = asked.model, asked.checkpoint or asked.model
        family = FAMILIES[describe(_find_model(checkpoint)).family]
    if checkpoint and Path(checkpoint).expanduser().exists():
        checkpoint = str(Path(checkpoint).expanduser().resolve())
    preset = preset_for(family, asked.method, run)
    return make_recipe(preset, *layers, {"model": model, "checkpoint": checkpoint}), family


def preset_for(family: Family, method: str, run: Run | None) -> dict[str, Any]:
    """A run keeps the preset that it began with, so that its command still resumes it after an upgrade."""
    preset = merge_settings(family.preset, family.lora_preset if method == "lora" else {})
    if not (run and run.exists and (run.description["family"], run.recipe.method) == (family.name, method)):
        return preset
    if "preset" in run.description:
        return dict(run.description["preset"])
    # 0.1.0 recorded only the outcome.
    return preset | run.recipe.model_dump(include=preset.keys() - BUDGET)


def _find_model(name: str) -> Path:
    try:
        return find_checkpoint(name, weights=False)
    except UserError as error:
        families = ", ".join(family for family in FAMILIES if family != "generic")
        raise type(error)(f"{error} The built-in models are {families}.") from error


def default_run_folder(recipe: Recipe) -> Path:
    return Path("runs") / f"{Path(recipe.model).name}-{recipe.direction}"
