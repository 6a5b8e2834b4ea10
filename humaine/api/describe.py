"""A fit that prints its own data, model and priors."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from humaine.api.result import Fit


def counted(number: int, noun: str) -> str:
    """A number with its noun, such as ``1 vote`` or ``8,884 votes``."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def describe(fit: "Fit") -> str:
    """A few lines on what was fitted, and how."""
    spec, priors = fit.spec, fit.spec.priors
    axes = ", ".join(spec.by) or "no axes"
    lines = [
        f"Fit of {'simulated ' * fit.provenance.simulated}votes by {axes}"
        + (f", within {spec.within}" if spec.within else ""),
        f"  θ ~ ZeroSumNormal({priors.skill_sd:g}), "
        f"log ν ~ Normal({priors.log_nu_mean:g}, {priors.log_nu_sd:g})"
        + (f", τ ~ Exponential({priors.tau_rate:g})" if spec.by or spec.within_offset else "")
        + (f", tie τ ~ Exponential({priors.tie_tau_rate:g})" if spec.group_ties else "")
        + (
            f", effects ~ Normal(0, {priors.effect_sd:g})"
            if spec.position or spec.covariates
            else ""
        ),
    ]
    lines += [f"  {name}: {describe_dimension(fit, name)}" for name in fit.dimensions]
    return "\n".join(lines)


def describe_dimension(fit: "Fit", dimension: str) -> str:
    """The size of one dimension's data, and how the engine fared."""
    posterior = fit.posteriors[dimension]
    model, ballots = posterior.model, posterior.model.counts.ballots
    data = f"{counted(int(ballots.count.sum()), 'vote')} on {counted(model.n_items, 'item')}"
    if ballots.n_named:
        data += f" by {counted(ballots.n_raters, 'rater')}"
    else:
        data += ", each counted as its own rater"
    if model.design_effect > 1:
        data += f", design effect {model.design_effect:.2f}"
    diagnostics = posterior.diagnostics
    return f"{data}; {diagnostics.engine}, an effective {diagnostics.figures['ess']:,.0f} draws"
