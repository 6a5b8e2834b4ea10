"""Random streams that depend on the seed and on what they are for, and on nothing else."""

import zlib

import numpy as np


def stream(seed: int, *purpose: str) -> np.random.Generator:
    """A generator for one purpose, such as one dimension's fit."""
    return np.random.default_rng([seed, *(zlib.crc32(word.encode()) for word in purpose)])


class SharedNormals:
    """Standard normals for each of `n_keys` keys in each draw, which are picked out as needed.

    Each key has its own stretch of one long random sequence, which is far quicker than drawing
    them all. Within any one draw, different keys get independent values.
    """

    def __init__(self, n_keys: int, draws: int, rng: np.random.Generator) -> None:
        length = max(n_keys, 1 << 16)
        sequence = rng.standard_normal(length + draws, dtype=np.float32)
        self._stretches = np.lib.stride_tricks.sliding_window_view(sequence, draws)
        self._starts = rng.permutation(length)[:n_keys]

    def at(self, keys: np.ndarray | slice, batch: slice = slice(None)) -> np.ndarray:
        """A new array of (key, draw), for some keys and a batch of the draws."""
        return self._stretches[self._starts[keys], batch]
