"""How `small` starts, and what its preset does."""

import numpy as np
import pytest
import torch
from conftest import TOY
from hypothesis import given
from hypothesis import strategies as st

from samayik_nmt import finetune
from samayik_nmt.models.lexicon import lexical_vectors
from samayik_nmt.models.model import load_model
from samayik_nmt.training.batching import epoch_batches
from samayik_nmt.training.settings import resolve_recipe

SENTENCES = st.lists(st.integers(0, 19), max_size=8)


@pytest.fixture
def train(sample_corpus, tmp_path):
    def run(name, **settings):
        usual = TOY | {"max_steps": 1, "validation_size": 1}
        return finetune(model="small", corpus=sample_corpus.folder, out=tmp_path / name, **(usual | settings))

    return run


@pytest.mark.parametrize(("lexical_start", "expected"), [(True, "all"), (False, "few")])
def test_a_word_starts_nearest_to_its_translation(lexical_start, expected, train):
    words = {"book": "पुस्तकं", "water": "जलं", "moon": "चन्द्रं", "song": "गीतं", "food": "भोजनं", "story": "कथां"}
    model = load_model(train("run", lr=1e-30, lexical_start=lexical_start).best)
    table, encode = model.network.get_input_embeddings().weight, model.codec("en-sa").source.encode
    english, sanskrit = (
        torch.nn.functional.normalize(torch.stack([table[ids].sum(0) for ids in encode(list(side))]))
        for side in (words, words.values())
    )
    found = int(((english @ sanskrit.T).argmax(1) == torch.arange(len(words))).sum())
    assert found == len(words) if expected == "all" else found <= 3


@given(st.lists(st.tuples(SENTENCES, SENTENCES), min_size=1, max_size=12), st.sampled_from([4, 32]))
def test_any_pairs_give_finite_vectors_and_unseen_pieces_none(pairs, width):
    vectors = lexical_vectors(*zip(*pairs, strict=True), size=24, width=width)
    assert vectors.shape == (24, width)
    assert (vectors.norm(dim=1) <= 1.001).all()
    assert not vectors[20:].any()


def test_the_embeddings_rate_leaves_the_layers_alone(train):
    start, once, thrice = (
        load_model(train(name, weight_decay=0.0, **settings).best).network.state_dict()
        for name, settings in {"0": {"lr": 1e-30}, "1": {"embedding_lr_factor": 1}, "3": {}}.items()
    )
    for name, factor in {"model.shared.weight": 3, "model.encoder.layers.0.fc1.weight": 1}.items():
        assert (thrice[name] - start[name]).norm() / (once[name] - start[name]).norm() == pytest.approx(factor, 1e-3)


def test_bf16_trains_as_fp32_does(train):
    exact, rounded = (
        [record["loss"] for record in train(name, precision=name, max_steps=6).read_log() if "loss" in record]
        for name in ("fp32", "bf16")
    )
    assert rounded != exact
    assert rounded == pytest.approx(exact, rel=0.01)


@pytest.mark.parametrize(
    ("pairs", "flags", "in_a_batch"),
    [(100, {}, 16), (2048, {}, 32), (40_000, {}, 128), (2048, {"batch_tokens": 4096}, 128)],
)
def test_a_small_corpus_gets_smaller_updates_unless_their_size_is_named(pairs, flags, in_a_batch):
    recipe, _ = resolve_recipe(None, {"model": "small", **flags})
    assert max(map(len, epoch_batches(np.full((pairs, 2), 16), recipe, 0))) == in_a_batch
