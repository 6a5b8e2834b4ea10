"""Votes that share a rater, a prompt or the like resemble each other, and say less for it.

The model stays population-averaged, as in generalised estimating equations (Liang and Zeger 1986).
`dependence.Dependence` is what a model holds. It is learnt and used in these steps:

- `units`: a cluster's votes on one comparison are pooled, and each gets a working weight.
- `effects`: clusters have random effects on the items' skills, on the terms of η, and on ties.
- `spreads`: the variances of those effects, by the method of moments.
- `factors`: the directions in which the effects on different items go together.
- `linearised`: the variance of the score that follows, which is the meat of the sandwich.
- `pairs`: the pair term, which is integrated out, and drawn after the other terms.
- `adjustment`: one likelihood for all engines, with the sandwich's information.

`kinds` says which clusters are allowed for, and which is the unit of every test and check.
`sandwich` has the observed scores of whole raters, for comparisons that need no model.
"""
