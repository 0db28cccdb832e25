"""Starting embeddings in which a piece lies near the pieces that translate it.

They come from a correspondence analysis of how often an English and a Sanskrit piece share a training pair. From random
embeddings, a short run spends much of its time on learning that.
"""

from collections.abc import Sequence

import numpy as np
import torch
from scipy import sparse

from samayik_nmt.models.codec import Ids

# Added to each piece's count, as a share of the mean count, so that one chance meeting proves little.
_SMOOTHING = 0.05


def lexical_vectors(english: Sequence[Ids], sanskrit: Sequence[Ids], size: int, width: int) -> torch.Tensor:
    """A row for each of `size` ids: nearly of length one where the pairs say much about it, and zero where nothing."""
    # In a short pair, a meeting is more likely to be a translation.
    weights = [1 / (1 + len(left) + len(right)) for left, right in zip(english, sanskrit, strict=True)]
    meetings = _occurrences(english, size).T @ sparse.diags_array(weights) @ _occurrences(sanskrit, size)
    counts = np.stack([meetings.sum(axis=1), meetings.sum(axis=0)])
    smoothed = counts + _SMOOTHING * counts.mean() + 1e-9
    association = sparse.diags_array(smoothed[0] ** -0.5) @ meetings @ sparse.diags_array(smoothed[1] ** -0.5)
    left, strengths, right = torch.svd_lowrank(_as_tensor(association), q=min(width + 1, size), niter=3)
    trust = torch.from_numpy(counts / smoothed).float().sqrt()[:, :, None]
    # The first component is mere frequency.
    vectors = ((left * trust[0] + right * trust[1]) * strengths.sqrt())[:, 1:]
    lengths = vectors.norm(dim=1, keepdim=True)
    # Rotated, so that no coordinate holds more than another.
    return vectors / (lengths + 0.1 * lengths.mean() + 1e-9) @ random_rotation(width)[: vectors.shape[1]]


def random_rotation(width: int) -> torch.Tensor:
    return torch.nn.init.orthogonal_(torch.empty(width, width))


def _occurrences(sentences: Sequence[Ids], size: int) -> sparse.csr_array:
    distinct = [sorted(set(ids)) for ids in sentences]
    ids = np.array([index for row in distinct for index in row], dtype=int)
    return sparse.csr_array((np.ones(len(ids)), ids, np.cumsum([0, *map(len, distinct)])), shape=(len(distinct), size))


def _as_tensor(matrix: sparse.csr_array) -> torch.Tensor:
    entries = matrix.tocoo()
    places, values = np.stack(entries.coords), entries.data.astype(np.float32)
    return torch.sparse_coo_tensor(places, values, entries.shape, check_invariants=False)
