"""Each training option's effect on dev, at an equal budget of time. docs/quality.md has the method."""

import json
import multiprocessing
import os
from concurrent.futures import Future, ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tyro

import samayik_nmt
from samayik_nmt.cli.tables import print_table
from samayik_nmt.cores import prefer_huge_pages, usable_cores
from samayik_nmt.corpus.build import open_or_build
from samayik_nmt.corpus.folder import Corpus, write_corpus
from samayik_nmt.corpus.pairs import Pair, make_pair
from samayik_nmt.text.lines import read_lines

_PLAIN = {"average_weights": False, "subword_sampling": 0.0, "repair_spelling": False, "dropout": 0.0}
_REGULARISED = {"dropout": 0.1, "subword_sampling": 0.1}
_SIMPLE_START = {"lexical_start": False, "embedding_lr_factor": 1.0, "vocabulary_size": 4000}
ROWS: dict[str, dict[str, Any]] = {
    "plain": {},
    "plain-sa-en": {"direction": "sa-en"},
    "another-seed": {"seed": 2},
    "subword-sampling": {"subword_sampling": 0.1},
    "dropout": {"dropout": 0.1},
    "average-weights": {"average_weights": True},
    "repair-spelling": {"repair_spelling": True},
    "repair-spelling-sa-en": {"repair_spelling": True, "direction": "sa-en"},
    "source-weights": {"source_weights": {"bible": 0.5}},
    "both": {"direction": "both"},
    "back-translation": {},
    "no-lexical-start": {"lexical_start": False},
    "fewer-pieces": {"vocabulary_size": 4000},
    "simple-start": _SIMPLE_START,
    "regularised": _REGULARISED,
    "regularised-simple-start": _REGULARISED | _SIMPLE_START,
}


@dataclass
class Options:
    """Train once for each option, on one core each, and score dev. Run it on an idle machine; a rerun resumes."""

    rows: tuple[str, ...] = tuple(ROWS)
    """back-translation uses the model of plain-sa-en."""
    model: str = "small"
    minutes: float = 6
    every: int = 4
    """Train on every nth pair, so that a short run makes as many passes as a real one."""
    out: Path = Path("runs/options")


def _with_train(corpus: Corpus, train: list[Pair], folder: Path) -> Path:
    splits = {"train": train, "dev": corpus.pairs("dev"), "test": [], "mkb": []}
    return write_corpus(folder, splits, [], corpus.manifest).folder


def _with_synthetic_pairs(options: Options) -> Path:
    """The Sanskrit of as many other training pairs stands in for a user's monolingual file."""
    corpus, text, made = open_or_build(None), options.out / "sanskrit.txt", options.out / "synthetic.jsonl"
    train = corpus.pairs("train")
    text.write_text("".join(f"{pair.sa}\n" for pair in train[1 :: options.every]), encoding="utf-8")
    samayik_nmt.backtranslate(options.out / "plain-sa-en", text, made, beams=1)
    rows = enumerate(map(json.loads, read_lines(made)))
    synthetic = [make_pair("synthetic", line, row["en"], row["sa"]) for line, row in rows]
    return _with_train(corpus, train[:: options.every] + synthetic, options.out / "corpus-synthetic")


def _measure(options: Options, row: str) -> list[tuple[object, ...]]:
    corpus = _with_synthetic_pairs(options) if row == "back-translation" else options.out / "corpus"
    settings = _PLAIN | ROWS[row] | {"model": options.model, "max_minutes": options.minutes}
    run = samayik_nmt.finetune(corpus=corpus, out=options.out / row, **settings)
    return [
        (row, result["direction"], run.description["steps"], f"{result['chrf']:.1f}", f"{result['bleu']:.1f}")
        for result in samayik_nmt.evaluate(run, splits=["dev"])
    ]


def main(options: Options) -> None:
    corpus, workers = open_or_build(None), usable_cores()
    _with_train(corpus, corpus.pairs("train")[:: options.every], options.out / "corpus")
    prefer_huge_pages()
    os.environ.update(OMP_NUM_THREADS="1", MKL_NUM_THREADS="1", TOKENIZERS_PARALLELISM="false")
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        started: dict[str, Future[list[tuple[object, ...]]]] = {}
        for row in options.rows:
            if row == "back-translation" and "plain-sa-en" in started:
                started["plain-sa-en"].result()
            started[row] = pool.submit(_measure, options, row)
        table = [line for future in started.values() for line in future.result()]
    print_table(["Row", "Direction", "Updates", "chrF", "BLEU"], table, text_columns=2)


if __name__ == "__main__":
    main(tyro.cli(Options))
