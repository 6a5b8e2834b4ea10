"""The study over HTTP."""

from humaine.study.web.app import create_app

__all__ = ["create_app"]
