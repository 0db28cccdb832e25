"""The settings of a fine-tuning, declared once for flags, TOML and Python."""

import difflib
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from samayik_nmt.errors import UserError
from samayik_nmt.text.lines import read_lines

BUDGET = ("epochs", "max_steps", "max_minutes")
#: These change how the work is done and not what is learned, so a resumed run may change them.
ADJUSTABLE = ("save_every", "keep_checkpoints", "device_tokens", "activation_checkpointing", "cuda_graphs", "trackers")


def _setting(default: Any, description: str, **limits: Any) -> Any:
    return Field(default, description=description, **limits)


class Recipe(BaseModel):
    """Later layers win: these defaults, the family's preset, a recipe file, flags."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    model: str = _setting("small", "mbart, byt5, indicbart, indictrans, nllb, small, or any seq2seq Hub id or folder.")
    checkpoint: str | None = _setting(None, "Other weights for the same family: a Hub id, a model folder or a run.")
    direction: Literal["en-sa", "sa-en", "both"] = _setting("en-sa", "Which way the model translates.")
    method: Literal["full", "lora"] = _setting("full", "Train every weight, or low-rank adapters.")
    lora_rank: int = _setting(16, "Rank of the adapters.", ge=1)
    seed: int = _setting(1, "Seeds the weights, the batches and dropout.", ge=0, lt=2**31)

    epochs: float | None = _setting(10, "Budget in passes over the training pairs.", gt=0)
    max_steps: int | None = _setting(None, "Budget in updates.", ge=1)
    max_minutes: float | None = _setting(None, "Budget in minutes.", gt=0)

    optimizer: Literal["adamw", "muon"] = _setting(
        "adamw", "Muon updates the layers' matrices and leaves the rest to AdamW."
    )
    lr: float = _setting(1e-4, "Peak learning rate.", gt=0)
    embedding_lr_factor: float = _setting(1.0, "Multiplies the rate of the embeddings, biases and norms.", gt=0)
    warmup: float = _setting(0.05, "Share of the budget over which the rate rises; it then falls to zero.", ge=0, lt=1)
    weight_decay: float = _setting(0.01, "Decoupled weight decay on matrices.", ge=0)
    label_smoothing: float = _setting(0.1, "Label smoothing.", ge=0, lt=1)
    clip_norm: float = _setting(1.0, "Largest gradient norm.", gt=0)
    dropout: float | None = _setting(None, "Dropout, in place of the checkpoint's own.", ge=0, lt=1)
    batch_tokens: int = _setting(4096, "Source and target tokens in one update, over all devices.", ge=1)
    batch_sentences: int | None = _setting(None, "Shuffled updates of this many pairs, in place of batch_tokens.", ge=1)
    least_batches: int = _setting(
        1, "Shrink a small corpus's updates, to 512 tokens at least, to fit so many in an epoch.", ge=1
    )
    max_length: int = _setting(256, "Pairs with a side of more tokens are dropped and counted.", ge=4)

    source_weights: dict[str, Annotated[float, Field(ge=0, le=100)]] = _setting(
        {}, "How often an epoch shows a source's pairs, such as: bible 0.5 nios 2. Others count 1."
    )
    subword_sampling: float = _setting(0.0, "Chance that a piece is shown as two smaller ones.", ge=0, lt=1)
    repair_spelling: bool = _setting(False, "Read a typed colon as visarga and | as danda, in training and in input.")
    average_weights: bool = _setting(False, "Validate and keep a running average of the weights.")
    keep_start: float = _setting(0.0, "Share of the starting weights in the validated and kept model.", ge=0, lt=1)
    trim_vocabulary: bool = _setting(True, "Train only the vocabulary rows that the corpus or the target script uses.")

    extra_dev: tuple[str, str] | None = _setting(None, "An English and a Sanskrit line file that count as much as dev.")
    validate_every: int | None = _setting(
        None, "Steps between validations, in place of 8 at most, an epoch apart.", ge=1
    )
    validation_size: int = _setting(400, "Dev pairs translated at each validation.", ge=1)
    patience: int = _setting(5, "Stop after this many validations without a better chrF; 0 never stops.", ge=0)

    precision: Literal["auto", "fp32", "bf16", "fp16"] = _setting("auto", "auto is bf16 where the hardware has it.")
    device_tokens: int | None = _setting(None, "Most tokens on a device at once; larger updates accumulate.", ge=1)
    activation_checkpointing: bool = _setting(False, "Recompute activations, to save memory.")
    cuda_graphs: bool = _setting(False, "On one GPU, record each batch shape once and replay it. Experimental.")
    save_every: int | None = _setting(None, "Steps between checkpoints, in place of every ten minutes.", ge=1)
    keep_checkpoints: int = _setting(1, "Checkpoints kept; the best model is kept apart from them.", ge=1)
    trackers: tuple[str, ...] = _setting((), "Accelerate trackers, such as tensorboard or wandb.")

    vocabulary_size: int = _setting(4000, "Pieces learned for small, or for a tokenizer without Devanagari.", ge=400)
    lexical_start: bool = _setting(False, "Start small's embeddings from which pieces share training pairs.")
    width: int = _setting(256, "Width of small.", ge=32, multiple_of=32)
    encoder_layers: int = _setting(3, "Encoder layers of small.", ge=1)
    decoder_layers: int = _setting(2, "Decoder layers of small.", ge=1)


def merge_settings(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """A layer that names any budget replaces the whole budget below it; likewise the batch size."""
    merged: dict[str, Any] = {}
    for layer in layers:
        given = {name: value for name, value in layer.items() if value is not None}
        if not given.keys().isdisjoint(BUDGET):
            merged |= dict.fromkeys(BUDGET)
        if "batch_tokens" in given:
            merged |= {"batch_sentences": None, "least_batches": 1}
        merged |= {name: str(value) if isinstance(value, Path) else value for name, value in given.items()}
    return merged


def make_recipe(*layers: Mapping[str, Any]) -> Recipe:
    try:
        return Recipe(**merge_settings(*layers))
    except ValidationError as error:
        raise UserError(" ".join(map(_explain, error.errors()))) from None


def read_recipe_file(path: str | Path) -> dict[str, Any]:
    try:
        settings = tomllib.loads("\n".join(read_lines(Path(path))))
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{path} is not valid TOML: {error}.") from error
    return {name.replace("-", "_"): value for name, value in settings.items()}


def _explain(problem: Any) -> str:
    name = str(problem["loc"][0])
    if problem["type"] != "extra_forbidden":
        return f"{name} = {problem['input']!r}: {problem['msg']}."
    nearest = difflib.get_close_matches(name.lower(), Recipe.model_fields, n=1)
    return f"Unknown setting {name!r}: " + (
        f"did you mean {nearest[0]}?" if nearest else "see samayik finetune --help."
    )
