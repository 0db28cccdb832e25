"""Which examples make each update, and how an update is cut into passes."""

import numpy as np

from samayik_nmt.recipe import Recipe

# Three sizes to an octave. Batches then come in few shapes, and a GPU can replay a recording for each.
_SIZES = np.array([4, 8, 12, *(size << octave for octave in range(24) for size in (16, 20, 24))])
_SMALLEST_SHRUNK_BATCH = 512


def rounded_up(lengths: np.ndarray) -> np.ndarray:
    return _SIZES[np.searchsorted(_SIZES, lengths)]


def epoch_batches(lengths: np.ndarray, recipe: Recipe, epoch: int) -> list[np.ndarray]:
    """Every example's index once. The result depends on the seed and the epoch, never on the devices."""
    random = np.random.default_rng([recipe.seed, epoch])
    shuffled = random.permutation(len(lengths))
    if size := recipe.batch_sentences:
        return [by_length(shuffled[start : start + size], lengths) for start in range(0, len(shuffled), size)]
    tokens = recipe.batch_tokens
    if recipe.least_batches > 1:
        tokens = min(tokens, max(_SMALLEST_SHRUNK_BATCH, int(lengths.sum()) // recipe.least_batches))
    batches = pack(by_length(shuffled, lengths), lengths, tokens)
    return [batches[index] for index in random.permutation(len(batches))]


def by_length(indices: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    source, target = lengths[indices].T
    band = rounded_up(target)
    # Sources rise in one band and fall in the next, so neighbours stay alike where two bands meet.
    falling = np.unique(band, return_inverse=True)[1] % 2 == 1
    return indices[np.lexsort((np.where(falling, -source, source), band))]


def pack(indices: np.ndarray, lengths: np.ndarray, tokens: int) -> list[np.ndarray]:
    """Cut `indices` into runs of at most `tokens`, padding included. A longer example goes alone."""
    runs, start, widest_source, widest_target = [], 0, 0, 0
    for position, (source, target) in enumerate(rounded_up(lengths[indices]).tolist()):
        widest_source, widest_target = max(widest_source, source), max(widest_target, target)
        if position > start and (position - start + 1) * (widest_source + widest_target) > tokens:
            runs.append(indices[start:position])
            start, widest_source, widest_target = position, source, target
    return [*runs, indices[start:]] if len(indices) else []
