"""Runs are killed, starved of disk and repeated, through the real command."""

import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from conftest import ROOT, TOY, run_command

from samayik_nmt import Run
from samayik_nmt.models.small import Small
from samayik_nmt.training import validation

# About ten steps an epoch, each in three passes, with all that draws random numbers switched on.
SETTINGS = TOY | {"max_steps": 36, "batch_tokens": 900, "device_tokens": 320, "dropout": 0.1, "subword_sampling": 0.1}
SETTINGS |= {"save_every": 4, "validate_every": 9, "validation_size": 4}

# Runs the command, and sends it a signal from inside the nth call of one of its functions.
SABOTEUR = """
import os, pkgutil, sys
from samayik_nmt.cli.main import main
owner, name, nth, signal_number, *arguments = sys.argv[1:]
owner, calls = pkgutil.resolve_name(owner), []
original = getattr(owner, name)
def sabotaged(*given, **options):
    calls.append(None)
    if len(calls) == int(nth):
        os.kill(os.getpid(), int(signal_number))
    return original(*given, **options)
setattr(owner, name, sabotaged)
main(arguments)
"""


@pytest.fixture(scope="session")
def command(sample_corpus):
    def words(out, **changes):
        settings = {"corpus": sample_corpus.folder, "out": out} | SETTINGS | changes
        flags = [str(word) for name, value in settings.items() for word in (f"--{name.replace('_', '-')}", value)]
        return ["finetune", *flags, "--average-weights"]

    return words


@pytest.fixture
def unbroken(once, command, cli):
    return Run(once("unbroken", lambda folder: cli(*command(folder))))


def contents(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def assert_same_result(run, unbroken):
    assert contents(run.best) == contents(unbroken.best)
    [ours], [theirs] = run.saved_checkpoints(), unbroken.saved_checkpoints()
    assert (ours / "tensors.safetensors").read_bytes() == (theirs / "tensors.safetensors").read_bytes()
    assert validations(run) == validations(unbroken)
    states = [json.loads((folder / "progress.json").read_text()) for folder in (ours, theirs)]
    assert states[0]["validations_since_best"] == states[1]["validations_since_best"]
    assert not list(run.checkpoints.glob(".*"))


def validations(run):
    return [(r["step"], r["dev_chrf"], r["best"]) for r in run.read_log() if r["event"] == "validation"]


def resumed_from(run):
    return [record["resumed_from"] for record in run.read_log() if "resumed_from" in record]


@pytest.mark.parametrize(
    ("owner", "name", "nth", "number", "resumes_at"),
    [
        pytest.param("samayik_nmt.training.updater:Updater", "update", 18, signal.SIGKILL, 16, id="killed in epoch 2"),
        pytest.param("samayik_nmt.training.checkpoints", "write_json", 3, signal.SIGKILL, 4, id="killed in a save"),
        pytest.param(
            "samayik_nmt.models.description:Description", "save", 1, signal.SIGKILL, 9, id="killed saving the best"
        ),
        pytest.param(
            "samayik_nmt.training.validation", "_translate", 2, signal.SIGTERM, 18, id="terminated in validation"
        ),
        pytest.param("samayik_nmt.training.updater:Updater", "update", 14, signal.SIGINT, 14, id="Ctrl-C"),
    ],
)
def test_an_interrupted_run_ends_as_an_unbroken_one(
    owner, name, nth, number, resumes_at, command, cli, unbroken, tmp_path
):
    run = Run(tmp_path / "run")
    stopped = run_command([sys.executable, "-c", SABOTEUR, owner, name, nth, int(number), *command(run.folder)])
    assert stopped.returncode == (-number if number == signal.SIGKILL else 128 + number), stopped.stderr
    assert "Traceback" not in stopped.stderr
    assert cli(*command(run.folder)).status == 0
    assert resumed_from(run) == [resumes_at]
    assert_same_result(run, unbroken)


def test_sigterm_to_the_launcher_saves_and_the_folder_is_locked_meanwhile(command, cli, tmp_path):
    run = Run(tmp_path / "run")
    words = command(run.folder, max_steps=100_000, save_every=100_000, validate_every=100_000)
    launch = [Path(sys.executable).with_name("accelerate"), "launch", ROOT / "recipes/finetune.py", *words[1:]]
    with subprocess.Popen(launch, stderr=subprocess.PIPE, text=True) as launcher:
        try:
            while launcher.poll() is None and not any(record["event"] == "train" for record in run.read_log()):
                time.sleep(0.1)
            second = cli(*words)
        finally:
            launcher.terminate()
        said = launcher.communicate(timeout=60)[1]
    assert "Another process is training" in second.err
    [saved] = run.saved_checkpoints()
    assert f"Stopped at step {saved.name.removeprefix('step-')}." in said


def test_a_full_disk_keeps_the_last_checkpoint(command, cli, unbroken, tmp_path):
    fill_the_disk = SABOTEUR.replace(
        "os.kill(os.getpid(), int(signal_number))",
        "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (10**5, 10**5))",
    )
    run = Run(tmp_path / "run")
    full = run_command(
        [
            sys.executable,
            "-c",
            fill_the_disk,
            "samayik_nmt.training.checkpoints",
            "save_file",
            2,
            0,
            *command(run.folder),
        ]
    )
    assert (full.returncode, "Traceback" in full.stderr) == (1, False)
    assert "free some disk space" in full.stderr
    assert [folder.name for folder in run.checkpoints.iterdir()] == ["step-4"]
    cli(*command(run.folder))
    assert_same_result(run, unbroken)


def test_a_crash_in_validation_comes_after_the_checkpoint(command, cli, tmp_path, monkeypatch):
    monkeypatch.setattr(validation, "chrf", None)
    with pytest.raises(TypeError):
        cli(*command(tmp_path / "run"))
    assert Run(tmp_path / "run").saved_checkpoints()[-1].name == "step-9"


def test_a_loss_that_is_not_finite_stops_the_run_and_spares_the_checkpoint(command, cli, tmp_path, monkeypatch):
    import torch
    from safetensors.torch import load_file

    from samayik_nmt.training.updater import Updater

    update = Updater.update
    monkeypatch.setattr(
        Updater, "update", lambda self, batch, step, lr: update(self, batch, step, 1e30 if step == 14 else lr)
    )
    outcome = cli(*command(tmp_path / "run"))
    assert (outcome.status, "stopped being finite" in outcome.err) == (1, True)
    [saved] = Run(tmp_path / "run").saved_checkpoints()
    assert saved.name == "step-12"
    assert all(torch.isfinite(tensor).all() for tensor in load_file(saved / "tensors.safetensors").values())


@pytest.fixture
def finished(unbroken, tmp_path):
    return Run(shutil.copytree(unbroken.folder, tmp_path / "finished"))


def test_a_finished_run_says_so_and_changes_nothing(finished, command, cli):
    before = contents(finished.folder)
    outcome = cli(*command(finished.folder))
    assert (outcome.status, "already finished" in outcome.err) == (0, True)
    assert contents(finished.folder) == before


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"lr": 0.5, "seed": 7}, "seed was 1 and is now 7; lr was"),
        ({"max_steps": 20}, "max_steps was 36 and is now 20"),
    ],
)
def test_changed_settings_are_refused_by_name(changes, message, finished, command, cli):
    before = contents(finished.folder)
    outcome = cli(*command(finished.folder, **changes))
    assert (outcome.status, message in outcome.err) == (1, True)
    assert contents(finished.folder) == before


def test_a_run_keeps_its_preset_when_a_release_changes_it(finished, command, cli, monkeypatch):
    before = finished.recipe
    monkeypatch.setattr(Small, "preset", {**Small.preset, "lr": 0.5, "label_smoothing": 0.3})
    assert cli(*command(finished.folder, max_steps=38)).status == 0
    assert finished.recipe == before.model_copy(update={"max_steps": 38})


def test_a_run_that_recorded_no_preset_goes_on_with_its_own_settings(command, cli, tmp_path, monkeypatch):
    run, newer = Run(tmp_path / "run"), ("embedding_lr_factor", "least_batches", "lexical_start")
    with monkeypatch.context() as release:
        release.setattr(Small, "preset", {"optimizer": "muon", "lr": 3e-3, "weight_decay": 0.1, "epochs": 12})
        cli(*command(run.folder, max_steps=2))
    before, stored = run.recipe, run.description
    stored["recipe"] = {name: value for name, value in stored["recipe"].items() if name not in newer}
    del stored["preset"]
    (run.folder / "run.json").write_text(json.dumps(stored))
    assert "already finished" in cli(*command(run.folder, max_steps=2)).err
    for steps in (3, 4):
        assert cli(*command(run.folder, max_steps=steps)).status == 0
        assert run.recipe == before.model_copy(update={"max_steps": steps})


def test_an_edited_corpus_is_refused_and_a_moved_one_is_not(finished, command, cli, sample_corpus, tmp_path):
    moved = shutil.copytree(sample_corpus.folder, tmp_path / "moved")
    assert cli(*command(finished.folder, corpus=moved)).status == 0
    (moved / "train.jsonl").write_bytes((moved / "train.jsonl").read_bytes().replace(b"king", b"queen"))
    assert "The corpus changed" in cli(*command(finished.folder, corpus=moved)).err


@pytest.mark.parametrize(("later_chrf", "best_step"), [(0.0, None), (100.0, 45)])
def test_a_longer_budget_continues_and_only_a_better_model_replaces_the_best(
    later_chrf, best_step, finished, command, cli, monkeypatch
):
    earlier = finished.description["best"]["step"]
    monkeypatch.setattr(validation, "chrf", lambda *_: later_chrf)
    assert cli(*command(finished.folder, max_steps=50, keep_checkpoints=2)).status == 0
    assert resumed_from(finished) == [36]
    assert finished.description["best"]["step"] == (best_step or earlier)
    assert [folder.name for folder in finished.saved_checkpoints()] == ["step-48", "step-50"]


def test_a_run_without_its_checkpoints_keeps_its_model(finished, command, cli):
    shutil.rmtree(finished.checkpoints)
    before = contents(finished.folder)
    assert "already finished" in cli(*command(finished.folder)).err
    assert "no checkpoint to resume from" in cli(*command(finished.folder, max_steps=50)).err
    assert contents(finished.folder) == before


def test_a_folder_that_is_not_a_run_is_left_alone(command, cli, tmp_path):
    (tmp_path / "thesis").mkdir()
    (tmp_path / "thesis/chapter.txt").write_text("three years of work")
    assert "is not a run" in cli(*command(tmp_path / "thesis")).err
    assert list(contents(tmp_path / "thesis")) == [Path("chapter.txt")]


def test_an_attempt_that_never_began_does_not_block_other_settings(command, cli, tmp_path):
    assert cli(*command(tmp_path / "run", max_length=4)).status == 1
    assert cli(*command(tmp_path / "run", max_steps=1)).status == 0


def test_a_run_of_a_later_format_is_refused(finished, command, cli):
    finished.describe(format=99)
    assert "Upgrade samayik-nmt" in cli(*command(finished.folder)).err
