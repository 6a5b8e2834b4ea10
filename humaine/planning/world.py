"""The items of one simulated study, and their true skills."""

import numpy as np

from humaine.planning.design import Design
from humaine.planning.spreads import nu_for
from humaine.planning.truth import Truth, draw_offsets, zero_sum


def draw_truth(design: Design, rng: np.random.Generator) -> Truth:
    """New skills, which follow the judges as far as is assumed, and keep the named gap."""
    settings = design.settings
    offsets = draw_offsets(design.cells, settings.tau, settings.items, rng, settings.within)
    standard = zero_sum((settings.items,), rng)
    if design.guidance:
        standard = design.guidance.peoples(design.items, standard, settings.judge_correlation)
    skill = settings.skill_sd * standard + offsets
    pair = _pair_effects(settings.items, settings.pair_sd, rng) if settings.pair_sd else None
    if settings.difference:
        a, b = map(design.items.index, settings.difference)
        shortfall = settings.gap - design.weights @ (skill[:, a] - skill[:, b])
        skill[:, [a, b]] += [shortfall / 2, -shortfall / 2]
        if pair is not None:
            pair[a, b] = pair[b, a] = 0  # So that the gap is also that of their own votes.

    # The variance of what one vote sees of one item. A pair's effect is shared by two.
    variance = settings.skill_sd**2 + offsets.var() + settings.pair_sd**2 / 2
    variance += settings.taste_sd**2 + settings.prompt_sd**2
    return Truth(
        items=design.items,
        cells=design.cells,
        skill=skill,
        nu=np.full(len(design.cells), nu_for(settings.tie_rate, np.sqrt(variance))),
        taste_sd=settings.taste_sd,
        prompt_sd=settings.prompt_sd,
        pair=pair,
    )


def _pair_effects(n_items: int, sd: float, rng: np.random.Generator) -> np.ndarray:
    """r[i, j] = −r[j, i] of this sd, less each item's mean, which would only add to its skill."""
    upper = np.triu(rng.normal(0, sd, (n_items, n_items)), 1)
    effects = upper - upper.T
    mean = effects.mean(axis=1)
    return effects - (mean[:, None] - mean)
