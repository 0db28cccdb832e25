"""What a command does with the run that is already in its folder: start, resume, extend, or refuse."""

import os
from dataclasses import replace
from importlib.metadata import version
from platform import python_version

from samayik_nmt import __version__
from samayik_nmt.corpus.folder import Corpus
from samayik_nmt.errors import UserError
from samayik_nmt.models.family import Family
from samayik_nmt.recipe import ADJUSTABLE, BUDGET, Recipe
from samayik_nmt.runs import Run
from samayik_nmt.training import schedule
from samayik_nmt.training.checkpoints import saved_progress
from samayik_nmt.training.schedule import Progress
from samayik_nmt.training.settings import preset_for

_LIBRARIES = ("torch", "transformers", "accelerate", "peft", "tokenizers", "sentencepiece", "sacrebleu")


def is_already_finished(run: Run, recipe: Recipe, corpus: Corpus) -> bool:
    if not run.exists or run.description["status"] == "training":
        return False
    _refuse_changes(run, recipe, corpus)
    return not _changes(run.recipe, recipe, BUDGET)


def where_to_resume(run: Run, recipe: Recipe, corpus: Corpus) -> Progress:
    """Reads the run and changes nothing."""
    run.check_usable()
    if not run.exists:
        return Progress()
    progress = saved_progress(run)
    if progress is None:
        if _holds_a_trained_model(run):
            _refuse_changes(run, recipe, corpus)
            raise UserError(
                f"{run.folder} has a trained model but no checkpoint to resume from, so it was left alone. "
                f"To train it further, use --checkpoint {run.folder} with another --out."
            )
        return Progress()
    _refuse_changes(run, recipe, corpus)
    before = run.recipe
    if not (changes := _changes(before, recipe, BUDGET)):
        return progress
    if schedule.spent(recipe, progress) >= min(1.0, schedule.spent(before, progress)):
        raise UserError(f"The budget of {run.folder} can only grow: {changes}. Give a longer one, or another --out.")
    return replace(progress, validations_since_best=0, validated_share=schedule.spent(recipe, progress))


def _holds_a_trained_model(run: Run) -> bool:
    return (
        any(record["event"] == "validation" and record["step"] > 0 for record in run.read_log()) and run.best.exists()
    )


def _refuse_changes(run: Run, recipe: Recipe, corpus: Corpus) -> None:
    fixed = tuple(name for name in Recipe.model_fields if name not in (*BUDGET, *ADJUSTABLE))
    if changes := _changes(run.recipe, recipe, fixed):
        raise UserError(
            f"{run.folder} was started with other settings: {changes}. Restore them, or choose another --out."
        )
    if (fingerprint := run.description["corpus"]["fingerprint"]) != corpus.fingerprint:
        raise UserError(
            f"The corpus changed: {run.folder} was started on {fingerprint}, and {corpus.folder} is {corpus.fingerprint}. "
            "Use the same corpus, or choose another --out."
        )


def _changes(before: Recipe, now: Recipe, names: tuple[str, ...]) -> str:
    values = ((name, getattr(before, name), getattr(now, name)) for name in names)
    return "; ".join(f"{name} was {old} and is now {new}" for name, old, new in values if old != new)


def describe_start(run: Run, recipe: Recipe, family: Family, corpus: Corpus) -> None:
    folder = corpus.folder.resolve()
    run.describe(
        status="training",
        family=family.name,
        preset=preset_for(family, recipe.method, run),
        recipe=recipe.model_dump(mode="json"),
        corpus={
            "path": str(folder),
            "relative_path": os.path.relpath(folder, run.folder.resolve()),
            "fingerprint": corpus.fingerprint,
            "manifest": {key: value for key, value in corpus.manifest.items() if key != "empty_lines"},
        },
        versions={"samayik-nmt": __version__, "python": python_version()}
        | {name: version(name) for name in _LIBRARIES},
    )
