"""Fine-tuning, from settings to a finished run."""

import errno
import shutil
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from accelerate import Accelerator
from safetensors import SafetensorError

from samayik_nmt.corpus.build import open_or_build
from samayik_nmt.corpus.folder import Corpus
from samayik_nmt.errors import UserError
from samayik_nmt.models.family import Family
from samayik_nmt.models.registry import describe
from samayik_nmt.progress import tell
from samayik_nmt.recipe import Recipe, merge_settings, read_recipe_file
from samayik_nmt.runs import Run
from samayik_nmt.text.spelling import repair_spelling
from samayik_nmt.training import schedule
from samayik_nmt.training.examples import TrainingSet
from samayik_nmt.training.loop import Loop
from samayik_nmt.training.processes import choose_precision, make_accelerator, on_first_process
from samayik_nmt.training.resuming import describe_start, is_already_finished, where_to_resume
from samayik_nmt.training.schedule import Progress
from samayik_nmt.training.settings import default_run_folder, resolve_recipe
from samayik_nmt.training.signals import stop_requests
from samayik_nmt.training.starting import starting_model
from samayik_nmt.training.trainee import Trainee
from samayik_nmt.training.updater import Updater
from samayik_nmt.training.validation import validation_sets
from samayik_nmt.training.vocabulary import choose_rows


def finetune(
    *,
    corpus: str | Path | None = None,
    out: str | Path | None = None,
    recipe: str | Path | None = None,
    **settings: Any,
) -> Run:
    """Train a model, or go on with the run that is in `out`. `settings` are the fields of `Recipe`."""
    began = time.monotonic()
    asked = merge_settings(read_recipe_file(recipe) if recipe else {}, settings)
    resolved, family = resolve_recipe(None, asked)
    run = Run(out or default_run_folder(resolved))
    if run.exists:
        resolved, family = resolve_recipe(None, asked, run)
    accelerator = make_accelerator(resolved, run.folder)
    on_first_process(accelerator, lambda: open_or_build(corpus))
    opened = open_or_build(corpus)
    if is_already_finished(run, resolved, opened):
        tell(f"{run.folder} is already finished; nothing was changed. A longer budget would continue it.")
        return run
    where_to_resume(run, resolved, opened)  # a refusal must leave the folder untouched, lock and all
    with ExitStack() as stack:
        stack.callback(accelerator.free_memory)
        on_first_process(accelerator, lambda: stack.enter_context(run.locked()))
        progress = where_to_resume(run, resolved, opened)
        accelerator.wait_for_everyone()
        try:
            _train(run, resolved, family, opened, accelerator, progress, began)
        except (OSError, SafetensorError) as error:
            if getattr(error, "errno", None) not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) and "I/O" not in str(
                error
            ):
                raise
            raise UserError(
                f"Could not write to {run.folder} ({error}). The last complete checkpoint is intact: "
                "free some disk space and repeat the command."
            ) from error
    return run


def _train(
    run: Run, recipe: Recipe, family: Family, corpus: Corpus, accelerator: Accelerator, progress: Progress, began: float
) -> None:
    pairs, dev = corpus.pairs("train"), validation_sets(corpus, recipe)
    if recipe.repair_spelling:
        pairs = [pair._replace(sa=repair_spelling(pair.sa)) for pair in pairs]
    on_first_process(accelerator, lambda: _open_run(run, recipe, family, corpus, progress))
    # The first process downloads the weights or learns the vocabulary; the others then read them.
    with accelerator.main_process_first():
        model, translates = starting_model(run, recipe, family, corpus, pairs)
    data = TrainingSet(model, pairs, recipe)
    model = replace(model, description=replace(model.description, output_limits=data.output_limits))
    precision = choose_precision(recipe, accelerator, model.fp16_is_safe)
    rows = choose_rows(model, data.used_ids()) if recipe.trim_vocabulary else None
    trainee = Trainee(model, rows, recipe, precision, accelerator)
    updater = Updater(trainee, data, recipe, precision, accelerator)

    weights = sum(weight.numel() for weight in trainee.trainable().values())
    dropped = "".join(f"; dropped {count:,} {reason}" for reason, count in data.dropped.items())
    tell(
        f"{'Resuming' if progress.step else 'Training'} {recipe.model} {recipe.direction} in {run.folder}: "
        f"{weights:,} trainable weights, {precision} on {accelerator.num_processes} x {accelerator.device.type}, "
        f"{len(data.examples.sources):,} examples{dropped}."
    )
    if accelerator.is_main_process:
        facts = {
            "precision": precision,
            "device": accelerator.device.type,
            "processes": accelerator.num_processes,
            "strategy": accelerator.distributed_type.value,
        }
        facts |= {"trainable_weights": weights, "examples": len(data.examples.sources), "dropped": dict(data.dropped)}
        run.describe(training=facts)
        run.log("start", step=progress.step, **facts, **({"resumed_from": progress.step} if progress.step else {}))
    accelerator.init_trackers("tracking", {name: str(value) for name, value in recipe.model_dump().items()})
    try:
        with stop_requests() as stop:
            Loop(run, recipe, precision, accelerator, trainee, updater, data, dev, translates, progress, stop).train(
                began
            )
    finally:
        for tracker in accelerator.trackers:
            tracker.finish()
    on_first_process(accelerator, lambda: _close_run(run, recipe, progress))


def _open_run(run: Run, recipe: Recipe, family: Family, corpus: Corpus, progress: Progress) -> None:
    if progress.step == 0:
        # Left by an attempt that learned nothing, perhaps under other settings.
        run.pieces_file.unlink(missing_ok=True)
        shutil.rmtree(run.best, ignore_errors=True)
    run.rewind_log(progress.log_size)
    describe_start(run, recipe, family, corpus)


def _close_run(run: Run, recipe: Recipe, progress: Progress) -> None:
    status = "finished" if schedule.is_spent(recipe, progress) else "stopped early"
    best = {key: describe(run.best).training[key] for key in ("step", "dev_chrf")}
    run.describe(status=status, steps=progress.step, seconds=round(progress.seconds), best=best)
    tell(
        f"Training {status} at step {progress.step}. The best model is from step {best['step']}: dev chrF {best['dev_chrf']:.2f}."
    )
