"""Label Studio's export, whose tasks hold annotations that hold results."""

from collections.abc import Iterator
from typing import Any

from humaine.errors import InputError

Record = dict[str, Any]
Answer = tuple[str | None, str, str | None]

# Only flattened tasks have this key, by which the format is recognised.
MARK = "was_cancelled"
# Which kind of control gave the answer. Pairwise has no tie, so projects with ties use Choices.
CONTROL = "label_studio_control"
PAIRWISE = "Pairwise"
CHOICES_ALONE = "Choices"
CHOICES_BESIDE = "Choices beside Pairwise"
_SKIPPED: Answer = (None, "overall", None)


def flatten(record: Record) -> Iterator[Record]:
    """One record per answer in a task, beside the task's data. Other records pass through."""
    data = record.get("data")
    annotations = record.get("annotations")
    if not (isinstance(data, dict) and isinstance(annotations, list)):
        yield record
        return
    try:
        for annotation in annotations:
            yield from (data | vote for vote in _votes(annotation))
    except (AttributeError, TypeError):
        raise InputError(
            f"The annotations of task {record.get('id')} are not as Label Studio writes them. "
            "Export the project again, as JSON."
        ) from None


def _votes(annotation: Record) -> Iterator[Record]:
    about = {
        "rater_id": _annotator(annotation.get("completed_by")),
        "time": annotation.get("created_at"),
        "seconds": annotation.get("lead_time"),
        MARK: bool(annotation.get(MARK)),
    }
    answers = list(_answers(annotation.get("result") or []))
    for control, dimension, outcome in answers or [_SKIPPED]:
        yield about | {"outcome": outcome, "dimension": dimension, CONTROL: control}


def _answers(results: list[Record]) -> Iterator[Answer]:
    """The control, the name and the answer of each question that was answered."""
    picked = any(r.get("value", {}).get("selected") not in (None, "none") for r in results)
    for result in results:
        value = result.get("value", {})
        question = result.get("from_name", "overall")
        if "selected" in value:
            yield PAIRWISE, question, None if value["selected"] == "none" else value["selected"]
        elif "choices" in value:
            control = CHOICES_BESIDE if picked else CHOICES_ALONE
            yield control, question, ", ".join(map(str, value["choices"]))


def _annotator(who: Any) -> Any:
    return who.get("id", who.get("email")) if isinstance(who, dict) else who
