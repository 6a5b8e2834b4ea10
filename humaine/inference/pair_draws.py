"""Draws of the pair term, given each draw of the other terms. They are the same for any engine."""

from dataclasses import replace

import numpy as np

from humaine.inference.draws import Posterior
from humaine.model.clusters.adjustment import PairsGivenLatent
from humaine.model.clusters.pairs import SD_GRID
from humaine.seeds import SharedNormals
from humaine.threads import in_threads

_PAIRS_IN_CACHE = 64  # The draws of so many pairs stay in the processor's cache between steps.


def with_pair_draws(posterior: Posterior, rng: np.random.Generator) -> Posterior:
    """Add the pair term and its sd to draws of a model that has integrated it out."""
    model = posterior.model
    pairs = model.dependence.pairs
    if pairs is None:
        return posterior
    assert model.adjustment and model.adjustment.pairs
    given = model.adjustment.pairs

    away = model.latent.from_coefficients(posterior.coefficients()) - model.adjustment.centre
    noise = rng.standard_normal((given.scatter.shape[1], posterior.size), dtype=np.float32)
    sampled = given.follow.astype(np.float32) @ away.T.astype(np.float32)
    sampled += given.scatter.astype(np.float32) @ noise
    sampled += given.start[:, None]

    effects = _given_sampled(given, sampled, rng)
    effects.flags.writeable = False

    chances = np.append(max(1 - pairs.sd_chances.sum(), 0), pairs.sd_chances)
    sd = rng.choice(np.append(0, SD_GRID), posterior.size, p=chances / chances.sum())
    # Each node of the grid stands for the stretch around it.
    sd *= (SD_GRID[1] / SD_GRID[0]) ** rng.uniform(-0.5, 0.5, posterior.size)

    term = pairs.term
    added = {
        term.name: (("draw", *term.coords), effects.T),
        term.prior.name: ("draw", sd.astype(np.float32)),
    }
    return replace(posterior, draws=posterior.draws.assign_coords(term.coords).assign(added))


def _given_sampled(
    given: PairsGivenLatent, sampled: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """r = mode − response · sampled + sd · noise, as (pair, draw)."""
    n_pairs = len(given.sd)
    noise = SharedNormals(n_pairs, sampled.shape[1], rng)
    mode = given.mode[:, None].astype(np.float32)
    sd = given.sd[:, None].astype(np.float32)
    response = given.response.tocsr().astype(np.float32)
    effects = np.empty((n_pairs, sampled.shape[1]), np.float32)

    def draw_from(first: int) -> None:
        pairs = slice(first, first + _PAIRS_IN_CACHE)
        drawn = np.multiply(noise.at(pairs), sd[pairs], out=effects[pairs])
        drawn += mode[pairs]
        drawn -= response[pairs] @ sampled

    in_threads(draw_from, range(0, n_pairs, _PAIRS_IN_CACHE))
    return effects
