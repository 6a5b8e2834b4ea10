"""The methods, in words that follow from the fit's own spec and diagnostics."""

from importlib.metadata import version

from humaine.api import Fit
from humaine.api.describe import counted
from humaine.errors import in_words
from humaine.evidence.clusters import ANONYMOUS, plural
from humaine.report.outcomes import outcomes, split_rankings
from humaine.report.units import ELO, on_elo

_ENGINES = {
    "laplace": "a nested Laplace approximation corrected by importance sampling",
    "variational": "a normal variational approximation, whose error was not checked",
    "nuts": "the No-U-Turn sampler",
}


def population_phrase(fit: Fit) -> str:
    """Whom the scores speak for."""
    name = fit.view().name
    return "the raters as they came" if fit.population is None else f"the population {name}"


def methods(fit: Fit) -> list[str]:
    """Paragraphs to adapt for a paper: on the model, and on what is reported."""
    model = [_data(fit), *split_rankings(fit), *_model(fit), _priors(fit)]
    inference = [_dependence(fit), _engine(fit)]
    return [" ".join([*model, *inference]), " ".join([_estimands(fit), *_tests(fit)])]


def _data(fit: Fit) -> str:
    facts = [fit.facts(name) for name in fit.dimensions]
    votes = sum(each.votes for each in facts)
    items = len({item for each in facts for item in each.items})
    kind = "simulated " * fit.provenance.simulated + outcomes(fit).noun
    each = f", one for each of {len(facts)} dimensions," if len(facts) > 1 else ""
    families = (fit.model(name).family for name in fit.dimensions)
    formulas = {family.name: family.formula for family in families}
    return (
        f"We fitted a Bayesian {in_words(list(formulas))} model{each} to {counted(votes, kind)} "
        f"on {counted(items, 'item')}, with humaine {version('humaine')}. "
        f"{' '.join(formulas.values())}"
    )


def _model(fit: Fit) -> list[str]:
    """Each term's own sentence, and what else entered the likelihood."""
    sentences = []
    for name in fit.dimensions:
        facts = fit.facts(name)
        sentences += [term.sentence for term in fit.model(name).all_terms if term.sentence]
        if facts.weighted:
            sentences.append("The data carry sampling weights, which we rescaled to a mean of 1.")
        if (added := facts.extension) is not None:
            named = f", with the variables {in_words(added, 99)}" if added else ""
            sentences.append(f"We extended this model in PyMC{named}; scores leave that out.")
    return list(dict.fromkeys(sentences))


def _priors(fit: Fit) -> str:
    return (
        "The items' skills, theta, sum to zero. The priors are as follows, with each normal given "
        f"by its mean and standard deviation: {'; '.join(fit.priors())}."
    )


def _dependence(fit: Fit) -> str:
    """How the intervals allow for answers that go together."""
    models = [fit.model(name) for name in fit.dimensions]
    facts = [fit.facts(name) for name in fit.dimensions]
    votes = outcomes(fit)
    effects = sorted(model.design_effect for model in models)
    span = " to ".join(dict.fromkeys(f"{effect:.2f}" for effect in (effects[0], effects[-1])))
    kinds = dict.fromkeys(plural(kind) for model in models for kind in model.dependence.kinds)
    if kinds:
        text = (
            f"{votes.fitted.capitalize()}s are clustered by {in_words(list(kinds))}. We gave each "
            "cluster an effect on each item, and estimated the covariance of those effects by the "
            f"method of moments. We then weighted the {votes.fitted}s, so that a large cluster "
            "counts for less than its size, and adjusted the likelihood so that its curvature "
            f"matches the sandwich variance. The design effect is {span}."
        )
    elif effects[-1] == 1:
        given = ", given the extension" * any(each.extension is not None for each in facts)
        text = f"Intervals take the {votes.fitted}s as independent{given}."
    else:
        text = f"The likelihood is adjusted for a design effect of {span}."
    if any(each.raters for each in facts):
        return text
    return f"{ANONYMOUS.replace('vote', votes.noun)} {text}"


def _engine(fit: Fit) -> str:
    found = fit.diagnostics.values()
    engines = in_words([_ENGINES.get(e, e) for e in dict.fromkeys(d.engine for d in found)])
    fewest = min(diagnostics.figures["ess"] for diagnostics in found)
    return (
        f"Posterior draws come from {engines}, with seed {fit.spec.seed} and an effective sample "
        f"size of {'at least ' * (len(found) > 1)}{fewest:,.0f}."
    )


def _estimands(fit: Fit) -> str:
    scale = f"{ELO} " * on_elo(fit)
    how = "averaged over" if fit.population is None else "post-stratified to"
    return (
        "An item's score is the number of points that it would expect from meeting every other "
        f"item once ({outcomes(fit).points}). Scores are {how} {population_phrase(fit)}. {scale}"
        "We report posterior means and central 95% intervals. We say that two items can be told "
        "apart when the 95% interval of their difference in score excludes zero, with no "
        "adjustment for the number of pairs. Joint intervals for the ranks are widened until all "
        "of them hold at once in 95% of the draws."
    )


def _tests(fit: Fit) -> list[str]:
    spec = fit.spec
    found = []
    if spec.heterogeneity and (spec.by or spec.within_is_an_axis):
        found.append(
            "Sign-flip score tests on whole clusters ask whether the groups of each axis differ in "
            "their order of the items, in sharpness and in ties, with the other axes held alike. "
            "Each is Holm-adjusted over all axes and dimensions, at the 5% level. The noise floor "
            "is the mean absolute rank shift that chance alone would give. We call an item's "
            "shift in a group supported if two things hold. The groups of the axis differ in "
            "order; and the item's score in the group cannot be explained by stretching or "
            "shrinking the scores of the population that the group is part of, under 95% intervals "
            "that are simultaneous over the axis."
        )
    if spec.cell_columns and spec.min_group_size:
        found.append(f"Groups of under {counted(spec.min_group_size, 'rater')} are withheld.")
    return found
