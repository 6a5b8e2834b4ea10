"""All use of ArviZ, and with it the differences between 0.23 and 1.x."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr
from filelock import FileLock
from platformdirs import user_cache_path

from humaine.inference.draws import FEWEST_EFFECTIVE, Diagnostics
from humaine.model import Model
from humaine.model.priors import Pooled

# On its first import of the day, ArviZ 0.23 renames a file in its cache. That fails in one of two
# processes that do so at once, as the workers of a plan can, so they take turns.
with FileLock(user_cache_path("humaine") / "arviz.lock"), warnings.catch_warnings():
    warnings.filterwarnings("ignore", r"\s*ArviZ is undergoing", FutureWarning)
    import arviz as az

_LARGEST_R_HAT = 1.01
_FEWEST_EFFECTIVE_TAU = 100


def inference_data(**groups: Any) -> Any:
    """What this ArviZ takes: an InferenceData in 0.23, a DataTree from 1.0."""
    if az.__version__.startswith("0."):
        return az.InferenceData(**groups)
    return xr.DataTree.from_dict(groups)


def chain_diagnostics(model: Model, trace: Any, added: Sequence[str] = ()) -> Diagnostics:
    """Effective sizes, R-hat and divergences of a trace from nutpie or PyMC."""
    drawn = trace.posterior
    priors = [term.prior for term in model.terms]
    # Pooled values mix as their scale does, and are too many to check one by one.
    lead = [t.name for t in model.terms if t.name == "theta" or not isinstance(t.prior, Pooled)]
    skills = xr.Dataset({name: drawn[name] for name in lead})
    taus = xr.Dataset({p.name: drawn[p.name] for p in priors if isinstance(p, Pooled)})
    others = xr.Dataset({name: drawn[name] for name in added if drawn[name].std() > 0})
    figures = {
        "ess": float(_values(az.ess(skills)).min()),
        "r_hat": float(_values(az.rhat(xr.merge([skills, taus, others]))).max()),
        "divergences": int(trace.sample_stats["diverging"].sum()),
    }
    if model.latent.has_taus:
        figures["tau_ess"] = float(_values(az.ess(taus)).min())
    return Diagnostics("nuts", figures, _problems(figures), chains=drawn.sizes["chain"])


def _values(statistic: Any) -> np.ndarray:
    return np.concatenate([np.ravel(values) for values in statistic.data_vars.values()])


def _problems(figures: dict[str, float]) -> tuple[str, ...]:
    ess, r_hat, tau_ess = figures["ess"], figures["r_hat"], figures.get("tau_ess", np.inf)
    passed = {
        f"R-hat is {r_hat:.3f}, over {_LARGEST_R_HAT}": r_hat <= _LARGEST_R_HAT,
        f"the effective size is {ess:.0f}, under {FEWEST_EFFECTIVE}": ess >= FEWEST_EFFECTIVE,
        f"τ has an effective {tau_ess:.0f} draws, under {_FEWEST_EFFECTIVE_TAU}": (
            tau_ess >= _FEWEST_EFFECTIVE_TAU
        ),
        f"{figures['divergences']} transitions diverged": figures["divergences"] == 0,
    }
    return tuple(problem for problem, fine in passed.items() if not fine)
