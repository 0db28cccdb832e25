"""The paper's tables, with tiny random checkpoints and the sample sentences in place of the published files."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT, TOY
from filelock import FileLock

from samayik_nmt import Run, evaluate, reproduce
from samayik_nmt.corpus.download import PinnedFile
from samayik_nmt.errors import Unavailable
from samayik_nmt.models.small import Small
from samayik_nmt.training.settings import resolve_recipe

PAPER_FAMILIES = ("byt5", "mbart", "indicbart", "indictrans")
CHEAP = ["--max-steps", 1, "--beams", 1, "--set", "precision=fp32", "validation-size=1"]
SMALL = [
    *("--tables", 4, "--model", "small", "--recipes", "ours", "--out", "out", "--beams", 1),
    *(
        "--set",
        "validation_size=2",
        "lr=0.02",
        "validate_every=60",
        *(f"{name}={value}" for name, value in TOY.items()),
    ),
]
_STEMS = {
    "samayik": ["nios/nios", "spoken-tutorials/spoken", "gitasopanam/gitasopanam", "bible/bible", "mkb/mkb"],
    "itihasa": ["train", "dev", "test"],
}


@pytest.fixture
def published(tmp_path, monkeypatch, sample_corpus):
    """Every download gives eight sample pairs from the folder that this returns."""
    pairs = sample_corpus.pairs("train")
    names = [f"{repository}/data/{stem}" for repository, stems in _STEMS.items() for stem in stems]
    contents = {name: pairs[place::37][:8] for place, name in enumerate(names)}
    contents |= {"samayik/data/final_data/dev": pairs[:2], "samayik/data/final_data/test": pairs[2:4]}
    for name, members in contents.items():
        for suffix, language in {"en": "en", "sn" if name.startswith("itihasa") else "sa": "sa"}.items():
            file = tmp_path / "published" / f"{name}.{suffix}"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text("".join(f"{pair.side(language)}\n" for pair in members), encoding="utf-8")

    def fetch(pinned):
        if not (file := tmp_path / "published" / pinned.repository.name / pinned.path).exists():
            raise Unavailable(f"Could not download {pinned.path} (50% & rising).")
        return file

    monkeypatch.setattr(PinnedFile, "fetch", fetch)
    return tmp_path / "published"


def rows(markdown, number):
    """A table's rows by their first two entries, with the text of their notes."""
    lines = markdown.replace("\\", "").split(f"## Table {number}")[1].split("## Table")[0].splitlines()
    header, _, *body = ([entry.strip() for entry in line[1:-1].split("|")] for line in lines if line.startswith("|"))
    notes = dict(line[3:].split(") ", 1) for line in lines if line.startswith("- ("))
    found = {tuple(entries[:2]): dict(zip(header, entries, strict=True)) for entries in body}
    for row in found.values():
        row["Notes"] = " ".join(notes[mark] for mark in row.get("Notes", "").split(", ") if mark)
    return found


def test_the_whole_grid_runs_once(cli, published, checkpoint, tmp_path):
    swaps = [f"{family}={checkpoint(family)}" for family in (*PAPER_FAMILIES, "nllb")]
    command = ["reproduce", *CHEAP, "--checkpoints", *swaps, f"indictrans.sa-en={checkpoint('indictrans', 'sa-en')}"]
    done = cli(*command, "--limit", 2)
    assert done.status == 0, done.err
    assert done.err.index("17 of 19 cells to run") < done.err.index("Training")
    tables = {number: rows(done.out, number) for number in (1, 2, 3, 4)}
    assert [len(table) for table in tables.values()] == [12, 8, 14, 6]
    assert tables[1]["total", "measured"]["Sentences"] == "40"
    for (model, _), row in (item for number in (2, 3, 4) for item in tables[number].items()):
        assert ("±" in row["chrF"]) == (model != "Google Translate")
        assert ("--google" if model == "Google Translate" else "not the paper's") in row["Notes"]
    assert tables[2]["mBART", "en-sa"]["Paper BLEU"] == "27.20"
    assert "raw corpus" in tables[2]["mBART", "en-sa"]["Notes"]
    assert tables[3]["mBART", "sa-en"]["Paper BLEU"] == ""
    assert [bool(row["p, chrF"]) for row in tables[4].values()] == [True, False, True] * 2

    folder = tmp_path / "runs/reproduce-paper"
    recipe = Run(folder / "runs/mbart.sa-en.samayik").recipe
    assert (recipe.direction, recipe.lr, recipe.batch_sentences, recipe.epochs) == ("sa-en", 1e-3, 128, None)
    assert (folder / "tables.md").read_text(encoding="utf-8") == done.out
    shutil.rmtree(folder / "runs")
    again = cli(*command, "--limit", 2)
    assert (again.status, again.out) == (0, done.out)
    assert not (folder / "runs").exists()


def test_google_runs_only_when_asked(cli, published, monkeypatch):
    from samayik_nmt.translation.google import GoogleTranslator
    from samayik_nmt.translation.translator import Translation

    sent = []

    def echo(self, sentences, on_progress=None):
        sent.extend(sentences)
        return [Translation(sentence) for sentence in sentences]

    monkeypatch.setenv("GOOGLE_API_KEY", "secret")
    monkeypatch.setattr(GoogleTranslator, "translate_sentences", echo)
    assert cli("reproduce", "--cells", "google.*").status == 0
    assert sent == []
    table = rows(cli("reproduce", "--cells", "google.*", "--google").out, 3)
    assert len(sent) == 16
    assert "±" in table["Google Translate", "sa-en"]["chrF"]


def test_table_4_goes_on_past_a_failure_and_takes_files_for_itihasa(cli, published, tmp_path):
    (published / "itihasa/data/train.en").unlink()
    command = ["reproduce", *SMALL, "--max-steps", 60]
    failed = cli(*command)
    assert failed.status == 1
    assert "small.en-sa.itihasa, small.en-sa.combined" in failed.err
    table = rows(failed.out, 4)
    assert "±" in table["small", "Sāmayik"]["chrF"]
    assert table["small", "Itihāsa"]["chrF"] == ""
    assert "Failed: Could not download data/train.en" in table["small", "Itihāsa"]["Notes"]
    assert (table["mBART", "Itihāsa"]["Notes"], table["mBART", "Itihāsa"]["Paper chrF"]) == ("Not run.", "16.7")
    assert r"(50\% \& rising)" in (tmp_path / "out/tables.tex").read_text(encoding="utf-8")

    files = [published / f"itihasa/data/{name}" for name in ("dev.en", "dev.sn", "test.en", "test.sn")]
    done = cli(*command, "--itihasa", *files)
    assert done.status == 0, done.err
    assert "2 of 3 cells to run" in done.err
    row = rows(done.out, 4)["small", "Itihāsa"]
    assert "the pairs of dev.en, dev.sn, test.en, test.sn." in row["Notes"]
    assert str(tmp_path) not in done.out
    assert len({file.read_bytes() for file in tmp_path.glob("out/corpora/*/mkb.jsonl")}) == 1
    hypotheses = [
        json.loads((tmp_path / f"out/cells/small.en-sa.{data}.json").read_bytes())["result"]["scores"]["mkb"][
            "hypotheses_file"
        ]
        for data in ("samayik", "itihasa")
    ]
    _, direct = evaluate(hyp=hypotheses, corpus="out/corpora/samayik", splits=["mkb"], direction="en-sa")
    assert direct["chrf"] > 0
    assert row["chrF"].startswith(f"{direct['chrf']:.2f} ±")
    assert row["p, chrF"] == f"{direct['significance']['p']['chrf']:.3f}"

    assert "was built from dev.en@" in cli(*command, "--itihasa", *files[:2]).err
    cut = rows(cli(*command, "--itihasa", *files, "--cells", "*.itihasa", "--limit", 3).out, 4)["small", "Itihāsa"]
    assert cut["p, chrF"] == ""
    assert "scored on other sentences" in cut["Notes"]


def test_changed_settings_never_pass_for_finished_or_lose_a_result(cli, published):
    command = ["reproduce", "--cells", "*.samayik", *SMALL]
    first = rows(cli(*command, "--max-steps", 1).out, 4)["small", "Sāmayik"]
    refused = cli(*command, "lr=0.5", "--max-steps", 1)
    assert refused.status == 1
    kept = rows(refused.out, 4)["small", "Sāmayik"]
    assert kept["chrF"] == first["chrF"]
    assert "A later attempt with other settings failed" in kept["Notes"]
    assert "max_steps = 2" in rows(cli(*command, "--max-steps", 2).out, 4)["small", "Sāmayik"]["Notes"]
    assert Run("out/runs/small.en-sa.samayik").description["steps"] == 2
    assert "±" in rows(cli("reproduce", "--out", "out", "--recipes", "ours", "--show").out, 3)["small", "en-sa"]["chrF"]
    assert "begun with --recipes ours" in cli("reproduce", "--out", "out").err


def test_a_result_stays_finished_when_a_release_adds_a_setting_or_changes_a_preset(cli, published, monkeypatch):
    command = ["reproduce", "--cells", "*.samayik", *SMALL, "--max-steps", 1]
    monkeypatch.setattr(Small, "preset", {"optimizer": "muon"})
    cli(*command)
    [file] = Path("out/cells").glob("small*.json")
    record = json.loads(file.read_text())
    del record["request"]["system"]["lexical_start"]
    file.write_text(json.dumps(record))
    monkeypatch.setattr(Small, "preset", {"optimizer": "adamw", "lexical_start": True})
    assert "0 of 1 cells to run" in cli(*command).err


def test_a_cell_that_another_process_holds_is_left_to_it(cli, published, tmp_path):
    cli("reproduce", "--out", "out", "--cells", "google.*")
    with FileLock(tmp_path / "out/.locks/statistics"):
        passed = cli("reproduce", "--out", "out", "--tables", 1)
    assert passed.status == 0
    assert rows(passed.out, 1)["mkb", "measured"]["Notes"] == "Not run."
    assert rows(cli("reproduce", "--out", "out", "--tables", 1).out, 1)["mkb", "measured"]["Sentences"] == "8"


def test_the_plan_writes_nothing(cli, tmp_path):
    plan = cli("reproduce", "--plan", "--tables", 4, "--cells", "mbart.*").out
    assert "3 of 3 cells" in plan
    assert "facebook/mbart-large-50-many-to-many-mmt on samayik itihasa (epochs 30)" in plan
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--tables", 5], "no Table 5"),
        (["--cells", "mbart"], "mbart.en-sa.samayik"),
        (["--model", "../gpt"], "Unknown model"),
        (["--checkpoints", "mbar=x"], "name a family"),
        (["--checkpoints", "mbart"], "NAME=VALUE"),
        (["--set", "lrr=1"], "did you mean lr?"),
        (["--set", "direction=sa-en"], "differs from cell to cell"),
        (["--itihasa", "gone.en"], "gone.en is not a file"),
        (["--limit", 0], "at least 1"),
        (["--out", "."], "left alone"),
    ],
)
def test_a_mistake_is_refused_before_any_work(cli, tmp_path, arguments, message):
    (tmp_path / "notes.txt").touch()
    refused = cli("reproduce", *arguments)
    assert refused.status == 1
    assert message in refused.err
    assert [entry.name for entry in tmp_path.iterdir()] == ["notes.txt"]


@pytest.mark.parametrize("family", PAPER_FAMILIES)
def test_the_papers_recipes_serve_finetune_too(family):
    recipe, _ = resolve_recipe(ROOT / f"recipes/paper/{family}.toml", {})
    assert (recipe.model, recipe.epochs, recipe.max_length, recipe.weight_decay) == (family, 30, 512, 1e-4)
    assert recipe.lr == (1e-4 if family == "indictrans" else 1e-3)


def test_table_1_counts_what_the_paper_counted(mirror):
    table = rows(reproduce(tables=[1]).tables[0].markdown(), 1)
    for source in ("nios", "spoken-tutorials", "gitasopanam", "bible", "mkb"):
        for column in ("Sentences", "Words", "Unique words"):
            assert table[source, "measured"][column] == table[source, "paper"][column]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles(cli, published, tmp_path):
    cli("reproduce", "--out", "out", "--cells", "statistics", "nllb*", "--checkpoints", "nllb=./a_b#$%^&{~}\\<[x")
    packages = r"\usepackage{booktabs,graphicx}"
    (tmp_path / "doc.tex").write_text(
        rf"\documentclass{{article}}{packages}\begin{{document}}\input{{out/tables}}\end{{document}}"
    )
    compiled = subprocess.run(["pdflatex", "-halt-on-error", "doc.tex"], capture_output=True, stdin=subprocess.DEVNULL)
    assert compiled.returncode == 0, compiled.stdout[-800:]
