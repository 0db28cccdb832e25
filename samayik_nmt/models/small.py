"""A small Transformer and vocabulary made from scratch, saved as a stock mBART checkpoint."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from samayik_nmt.errors import UserError
from samayik_nmt.languages import Direction, Language, sides
from samayik_nmt.models.codec import Layout, TokenizerPieces, token_id
from samayik_nmt.models.family import Beginning, Family
from samayik_nmt.models.pieces import learn_pieces

_CONTROL = ("<s>", "<pad>", "</s>", "<unk>", "<2en>", "<2sa>")
_POSITIONS = 512
# The output layer shares the embedding, so a larger one starts by predicting its own input.
_EMBEDDING_SIZE = 0.3
_LEXICAL_SIZE = 0.6
_MOST_LEXICAL_PAIRS = 100_000


class Small(Family):
    name = "small"
    preset: ClassVar[Mapping[str, Any]] = {
        "optimizer": "muon",
        "lr": 3e-3,
        "embedding_lr_factor": 3.0,
        "lexical_start": True,
        "weight_decay": 0.1,
        "dropout": 0.1,
        "subword_sampling": 0.1,
        "least_batches": 64,
        "vocabulary_size": 8000,
        "epochs": 12,
    }
    tags: ClassVar[Mapping[Language, str]] = {"en": "<2en>", "sa": "<2sa>"}

    def load_tokenizer(self, folder: Path) -> Any:
        # Unlike AutoTokenizer it imports no torch, which a CTranslate2 export does without.
        from transformers import PreTrainedTokenizerFast

        return PreTrainedTokenizerFast.from_pretrained(folder)

    def layout(self, tokenizer: Any, config: Any, direction: Direction, *, two_way: bool) -> Layout:
        target, eos = token_id(tokenizer, self.tags[sides(direction)[1]]), token_id(tokenizer, "</s>")
        return Layout([], [eos], [target], eos, token_id(tokenizer, "<pad>"))

    def begin(self, beginning: Beginning) -> tuple[Any, Any]:
        if beginning.checkpoint is not None:
            return super().begin(beginning)
        if beginning.recipe.method == "lora":
            raise UserError("small starts from random weights, which LoRA would freeze. Use --method full.")
        texts = [*beginning.texts["en"], *beginning.texts["sa"]]
        tokenizer = _tokenizer(learn_pieces(texts, beginning.recipe.vocabulary_size, beginning.pieces_file))
        network = _network(beginning, len(tokenizer))
        if beginning.recipe.lexical_start:
            _start_from_lexicon(network, tokenizer, beginning)
        return network, tokenizer

    def adapt_to_bf16_cpu(self, network: Any) -> None:
        """So few layers lose little by adding up in bf16, which saves converting at every one of them."""
        network.set_attn_implementation("eager")
        for stack in (network.model.encoder, network.model.decoder):
            stack.layernorm_embedding.register_forward_hook(lambda _module, _input, output: output.bfloat16())


def _tokenizer(pieces: list[tuple[str, float]]) -> Any:
    from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors
    from transformers import PreTrainedTokenizerFast

    # Bytes spell any letter that the pieces lack, so nothing is ever unknown.
    reserved = [*_CONTROL, *(f"<0x{byte:02X}>" for byte in range(256))]
    unlikely = 100 * min(score for _, score in pieces)
    vocabulary = [(token, unlikely) for token in reserved] + pieces
    backend = Tokenizer(models.Unigram(vocabulary, unk_id=_CONTROL.index("<unk>"), byte_fallback=True))
    backend.normalizer = normalizers.NFC()
    backend.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()])
    backend.post_processor = processors.TemplateProcessing(
        single="$A </s>", special_tokens=[("</s>", _CONTROL.index("</s>"))]
    )
    backend.decoder = decoders.Sequence([decoders.ByteFallback(), decoders.Metaspace()])
    return PreTrainedTokenizerFast(
        tokenizer_object=backend,
        **dict(zip(("bos_token", "pad_token", "eos_token", "unk_token"), _CONTROL, strict=False)),
        extra_special_tokens=list(_CONTROL[4:]),
        model_max_length=_POSITIONS,
        model_input_names=["input_ids", "attention_mask"],
    )


def _network(beginning: Beginning, vocabulary_size: int) -> Any:
    from transformers import MBartConfig, MBartForConditionalGeneration

    from samayik_nmt.models.sinusoids import sinusoids

    recipe = beginning.recipe
    heads = recipe.width // (64 if recipe.width % 64 == 0 else 32)
    config = MBartConfig(
        vocab_size=vocabulary_size,
        d_model=recipe.width,
        encoder_layers=recipe.encoder_layers,
        decoder_layers=recipe.decoder_layers,
        encoder_attention_heads=heads,
        decoder_attention_heads=heads,
        encoder_ffn_dim=4 * recipe.width,
        decoder_ffn_dim=4 * recipe.width,
        activation_function="relu",
        dropout=recipe.dropout or 0.0,
        max_position_embeddings=_POSITIONS,
        scale_embedding=True,
    )
    network = MBartForConditionalGeneration(config)
    network.model.shared.weight.data.normal_(std=_EMBEDDING_SIZE * recipe.width**-0.5)
    # Long sentences are too rare to teach their positions from a random start.
    for stack in (network.model.encoder, network.model.decoder):
        table = stack.embed_positions.weight.data
        table.copy_(_EMBEDDING_SIZE * sinusoids(range(len(table)), recipe.width))
    return network


def _start_from_lexicon(network: Any, tokenizer: Any, beginning: Beginning) -> None:
    """Pieces start near their translations, and cross-attention starts by passing on what it looks at."""
    from samayik_nmt.models.lexicon import lexical_vectors, random_rotation

    encode, width = TokenizerPieces(tokenizer).encode, beginning.recipe.width
    stride = 1 + len(beginning.texts["en"]) // _MOST_LEXICAL_PAIRS
    english, sanskrit = encode(beginning.texts["en"][::stride]), encode(beginning.texts["sa"][::stride])
    vectors = lexical_vectors(english, sanskrit, len(tokenizer), width)
    # Some of the random start stays, to tell apart pieces that always come together.
    network.model.shared.weight.data.mul_(0.4).add_(vectors, alpha=_LEXICAL_SIZE)
    for stack in (network.model.encoder, network.model.decoder):
        stack.embed_positions.weight.data.mul_(_LEXICAL_SIZE / _EMBEDDING_SIZE)
    for layer in network.model.decoder.layers:
        rotation = random_rotation(width)
        layer.encoder_attn.v_proj.weight.data.copy_(rotation)
        layer.encoder_attn.out_proj.weight.data.copy_(rotation.T / 2)
