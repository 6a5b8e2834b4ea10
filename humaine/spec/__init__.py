"""What a user can set, and its defaults."""

from humaine.spec.base import Settings
from humaine.spec.model import Engine, Priors, Spec, SpecLike, as_spec, paper_spec

__all__ = ["Engine", "Priors", "Settings", "Spec", "SpecLike", "as_spec", "paper_spec"]
