"""LLM judges, their agreement with people, and a stress test. Calls need the extra [llm]."""

from humaine.judge.annotation import Annotations, annotate
from humaine.judge.conversations import Conversation, read_conversations, write_conversations
from humaine.judge.measures import Agreement, agreement
from humaine.judge.ocr import read_screenshots
from humaine.judge.pairs import PairVerdicts, judge_pairs
from humaine.judge.panel import Calls
from humaine.judge.safety import Screening, read_review, screen
from humaine.judge.stress.personas import derive_personas, read_personas
from humaine.judge.stress.run import StressTest, stress_test
from humaine.llm import Endpoint

__all__ = [
    "Agreement",
    "Annotations",
    "Calls",
    "Conversation",
    "Endpoint",
    "PairVerdicts",
    "Screening",
    "StressTest",
    "agreement",
    "annotate",
    "derive_personas",
    "judge_pairs",
    "read_conversations",
    "read_personas",
    "read_review",
    "read_screenshots",
    "screen",
    "stress_test",
    "write_conversations",
]
