"""All that is particular to one kind of model. No other module tests a family's name."""

import pickle
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from samayik_nmt.errors import UserError
from samayik_nmt.languages import Direction, Language
from samayik_nmt.models.codec import Codec, Layout, TokenizerPieces
from samayik_nmt.recipe import Recipe

#: The output bias of an id that a saved model may not write. It fits fp16.
MASKED = -1e4


@dataclass(frozen=True)
class Beginning:
    """What a family may use to make the model that training starts from."""

    recipe: Recipe
    checkpoint: Path | None
    #: The training split's two sides, pair by pair, and nothing else.
    texts: Mapping[Language, Sequence[str]]
    #: Where a learned vocabulary is kept, so that a resumed run has the same one.
    pieces_file: Path


class Family:
    """Importing a family imports no torch: its methods do that when they need it."""

    name: ClassVar[str]
    preset: ClassVar[Mapping[str, Any]] = {}
    lora_preset: ClassVar[Mapping[str, Any]] = {"lr": 5e-4}
    #: The base model's licence, as a Hub identifier.
    licence: ClassVar[str | None] = None
    #: The tag that stands for each language, where the family has tags.
    tags: ClassVar[Mapping[Language, str]] = {}
    #: Control tokens that the stock tokenizer does not know to be such.
    control_tokens: ClassVar[Sequence[str]] = ()
    translates_untuned: ClassVar[bool] = False

    def default_checkpoint(self, direction: Direction) -> str | None:
        """None for a family that is trained from scratch."""
        return None

    def recognises(self, folder: Path) -> bool:
        """Whether a checkpoint that does not name its family belongs to this one."""
        return False

    def possible_directions(self, folder: Path) -> tuple[Direction, ...]:
        return ("en-sa", "sa-en")

    def load_tokenizer(self, folder: Path) -> Any:
        from transformers import AutoTokenizer

        return AutoTokenizer.from_pretrained(folder, trust_remote_code=False)

    def load_config(self, folder: Path) -> Any:
        from transformers import AutoConfig

        return AutoConfig.from_pretrained(folder, trust_remote_code=False)

    def network_class(self, config: Any) -> Any:
        from transformers import MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING as SEQ2SEQ

        if type(config) not in SEQ2SEQ:
            raise UserError(f"{config.name_or_path} is a {config.model_type} model, not a sequence-to-sequence one.")
        return SEQ2SEQ[type(config)]

    def adapt_to_bf16_cpu(self, network: Any) -> None:
        """Make the network that is being trained faster there, if the family has a way."""

    def layout(self, tokenizer: Any, config: Any, direction: Direction, *, two_way: bool) -> Layout:
        raise NotImplementedError

    def codec(self, tokenizer: Any, config: Any, direction: Direction, *, two_way: bool) -> Codec:
        source = TokenizerPieces(tokenizer, control_tokens=self.control_tokens)
        target = TokenizerPieces(tokenizer, control_tokens=self.control_tokens, is_target=True)
        return Codec(self.layout(tokenizer, config, direction, two_way=two_way), source, target)

    def point_tokenizer(self, tokenizer: Any, direction: Direction) -> None:
        """Make the stock tokenizer write this direction's layout, where it can."""

    def begin(self, beginning: Beginning) -> tuple[Any, Any]:
        """The network and tokenizer to train."""
        assert beginning.checkpoint is not None
        return self.load(beginning.checkpoint, dropout=beginning.recipe.dropout)

    def load(self, folder: Path, *, dropout: float | None = None, dtype: Any = "float32") -> tuple[Any, Any]:
        """The network and tokenizer of a checkpoint, refusing one that would leave any weight random."""
        from safetensors import SafetensorError

        quieten_transformers()
        try:
            config, tokenizer = self.load_config(folder), self.load_tokenizer(folder)
            _set_dropout(config, dropout)
            network, report = self.network_class(config).from_pretrained(
                folder, config=config, dtype=dtype, output_loading_info=True, ignore_mismatched_sizes=True
            )
        except pickle.UnpicklingError as error:
            raise UserError(f"The weights in {folder} are damaged or hold code, so they were not loaded.") from error
        except (OSError, ValueError, RuntimeError, SafetensorError) as error:
            raise UserError(f"Cannot load {folder} as {self.name}: {str(error).strip().splitlines()[0]}") from error
        if unloaded := sorted({*report["missing_keys"], *(key[0] for key in report["mismatched_keys"])}):
            raise UserError(
                f"{len(unloaded)} weights of {self.name} are missing from {folder} or have another shape there, "
                f"and would be left random: {', '.join(unloaded[:3])}. Use a complete checkpoint of this family."
            )
        if hasattr(network, "final_logits_bias"):
            # The description says the same to our engines, and further training may need these rows again.
            network.final_logits_bias.masked_fill_(network.final_logits_bias < MASKED / 2, 0)
        return network, tokenizer


def quieten_transformers() -> None:
    """Its load reports warn of what `Family.load` checks, and its bars would garble ours."""
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()


def _set_dropout(config: Any, dropout: float | None) -> None:
    # A skipped layer gets no gradient, which DDP cannot allow.
    changes = {"encoder_layerdrop": 0.0, "decoder_layerdrop": 0.0, "dropout": dropout, "dropout_rate": dropout}
    for name, value in changes.items():
        if value is not None and hasattr(config, name):
            setattr(config, name, value)
