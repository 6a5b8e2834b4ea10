"""Keeps a conversation blind, by hiding the names of the study's models and of their makers."""

from humaine.study.masking.names import Mask, spellings
from humaine.study.masking.screen import Screen

__all__ = ["Mask", "Screen", "spellings"]
