"""Draws of the pair term, given each draw of the other terms. They are the same for any engine."""

from dataclasses import replace

import numpy as np

from humaine.inference.draws import Posterior
from humaine.model.clusters.pairs import SD_GRID
from humaine.seeds import shared_normals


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

    effects = shared_normals(np.arange(len(given.sd)), len(given.sd), posterior.size, rng)
    effects *= given.sd[:, None].astype(np.float32)
    effects += given.mode[:, None].astype(np.float32)
    effects -= given.response.astype(np.float32) @ sampled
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
