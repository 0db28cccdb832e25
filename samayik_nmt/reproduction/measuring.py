"""Running one cell: train if it trains, translate, score."""

from dataclasses import asdict
from typing import Any

from samayik_nmt.corpus.stats import corpus_stats
from samayik_nmt.errors import UserError
from samayik_nmt.languages import sides
from samayik_nmt.reproduction.cells import STATISTICS, Cell
from samayik_nmt.reproduction.experiment import Experiment
from samayik_nmt.reproduction.workspace import Workspace


def measure(cell: Cell, experiment: Experiment, workspace: Workspace) -> dict[str, Any]:
    """The cell's result, with all that the tables need: they never open a model or a corpus."""
    if cell == STATISTICS:
        return {"sources": [asdict(row) for row in corpus_stats()]}

    from samayik_nmt.evaluation.evaluate import evaluate
    from samayik_nmt.training.finetune import finetune

    corpus = workspace.corpus(cell.corpus, experiment)
    if cell.data:
        system = str(workspace.run(cell).folder)
        finetune(corpus=corpus.folder, out=system, **experiment.training_settings(cell))
    else:
        system = experiment.checkpoint(cell) or cell.system
    results = evaluate(
        system,
        corpus=corpus.folder,
        splits=cell.splits,
        direction=cell.direction,
        limit=experiment.limit,
        decoding=experiment.decoding,
        tagged=True,
    )
    scores = {result["split"]: result for result in results}
    if missing := set(cell.splits) - scores.keys():
        raise UserError(f"{corpus.folder} has no {' or '.join(missing)} pairs to score. Give it more pairs.")
    mkb = scores["mkb"]
    return {
        "scores": scores,
        "training_pairs": sum(corpus.manifest["pairs"]["train"].values()),
        "departures": experiment.departures(cell),
        "mkb": {
            "hypotheses": mkb.hypotheses,
            "references": [pair.side(sides(cell.direction)[1]) for pair in mkb.pairs],
        },
    }
