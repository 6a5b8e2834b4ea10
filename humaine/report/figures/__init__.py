"""The figures. Each takes a fit and an `ax`, and draws one of the fit's own tables."""
