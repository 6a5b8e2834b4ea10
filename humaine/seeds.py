"""Random streams that depend on the seed and on what they are for, and on nothing else."""

import zlib

import numpy as np


def stream(seed: int, *purpose: str) -> np.random.Generator:
    """A generator for one purpose, such as one dimension's fit."""
    return np.random.default_rng([seed, *(zlib.crc32(word.encode()) for word in purpose)])


def shared_normals(
    keys: np.ndarray, n_keys: int, draws: int, rng: np.random.Generator
) -> np.ndarray:
    """Standard normals as (key, draw), where a key from 0 to `n_keys` − 1 always gets the same.

    Each key has its own stretch of one long random sequence, which is far quicker than drawing
    them all. Within any one draw, different keys get independent values.
    """
    length = max(n_keys, 1 << 16)
    sequence = rng.standard_normal(length + draws, dtype=np.float32)
    starts = rng.permutation(length)[keys]
    return np.lib.stride_tricks.sliding_window_view(sequence, draws)[starts]
