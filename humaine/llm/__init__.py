"""The one runner for calls to language models, at any OpenAI-compatible endpoint."""

from humaine.llm.endpoint import Endpoint
from humaine.llm.prompts import quoted
from humaine.llm.replies import NoAnswer, Reply, Usage
from humaine.llm.runner import Runner

__all__ = ["Endpoint", "NoAnswer", "Reply", "Runner", "Usage", "quoted"]
