from tests.llm.fixtures import llama, scripted  # noqa: F401
