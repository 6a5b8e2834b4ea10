"""The `nuts` engine: the PyMC model, sampled with nutpie."""

import warnings

import numpy as np

from humaine.inference.arviz_versions import chain_diagnostics
from humaine.inference.draws import Posterior
from humaine.inference.labelled import from_chains
from humaine.inference.pymc_model import pymc_model
from humaine.model import Model
from humaine.progress import announce, watched
from humaine.threads import cores, one_blas_thread

# isort: split
import nutpie

_CHAINS = 4
_TUNE = 500
_SHORTEST_FOR_TAU = 2000  # τ mixes slowly: at the paper's size, shorter chains fail R-hat.


@one_blas_thread()
def sample_nuts(model: Model, rng: np.random.Generator) -> Posterior:
    """Sample four chains, and keep a quarter of the spec's draws from each."""
    kept = model.spec.draws // _CHAINS
    step = -(-_SHORTEST_FOR_TAU // kept) if model.latent.has_taus else 1
    announce("Compiling the PyMC model for nuts.")
    with warnings.catch_warnings():
        # About PyTensor's C backend; nutpie compiles with numba, which has SciPy's BLAS.
        warnings.filterwarnings("ignore", "PyTensor could not link to a BLAS")
        # PyTensor hides this too, but by a filter that ends with the block that first loads it.
        warnings.filterwarnings("ignore", r".*np\.dot\(\) is faster on contiguous arrays")
        compiled = nutpie.compile_pymc_model(pymc_model(model), freeze_model=True)
    trace = nutpie.sample(
        compiled,
        draws=kept * step,
        tune=_TUNE,
        chains=_CHAINS,
        cores=min(cores(), _CHAINS),
        seed=int(rng.integers(2**32)),
        target_accept=0.9,
        save_warmup=False,
        progress_bar=watched(),
    )
    trace = trace.isel(draw=slice(None, None, step))
    return Posterior(
        model, from_chains(model.latent.variables, trace.posterior), chain_diagnostics(model, trace)
    )
