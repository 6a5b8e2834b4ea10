"""A model's reply, apart from the thinking that it wrote into the same text."""

import re

# Each tag that opens thinking, with the one that closes it.
_CLOSING = {"<think>": "</think>", "<thinking>": "</thinking>", "[THINK]": "[/THINK]"}
_TAGS = (*_CLOSING, *_CLOSING.values())
_TAG = re.compile(f"({'|'.join(map(re.escape, _TAGS))})")


class Speech:
    """A reply as it arrives, without its thinking.

    Some chat templates write ``<think>`` themselves, so that the text opens with thinking and
    only a later ``</think>`` shows it. All that was taken for the reply until then is dropped.

    Attributes
    ----------
    text
        The reply so far. It lacks an ending that may yet become a tag, until `close`.
    marked
        Whether a tag has shown where the thinking is.
    untagged
        Whether thinking ended that no tag had opened.
    """

    def __init__(self) -> None:
        self.text = ""
        self.marked = self.untagged = False
        self._awaited: str | None = None  # The tag that will end the thinking under way.
        self._waiting = ""

    def add(self, piece: str) -> None:
        """Take the next piece."""
        *parts, last = _TAG.split(self._waiting + piece)
        start = max(last.rfind("<"), last.rfind("["))
        may_be_tag = start >= 0 and any(tag.startswith(last[start:]) for tag in _TAGS)
        last, self._waiting = (last[:start], last[start:]) if may_be_tag else (last, "")
        for part in (*parts, last):
            self._take(part)

    def close(self) -> None:
        """Take the end of the reply."""
        self._take(self._waiting)
        self._waiting = ""

    def _take(self, part: str) -> None:
        if self._awaited:
            if part == self._awaited:
                self._awaited = None
        elif part in _CLOSING and not self._in_code():
            self._awaited = _CLOSING[part]
            self.marked = True
        elif part in _CLOSING.values() and not self.marked and not self._mentioned():
            self.text = ""
            self.marked = self.untagged = True
        else:
            self.text += part if self.text else part.lstrip()

    def _in_code(self) -> bool:
        """A reply about these tags sets them as Markdown code."""
        return self.text.count("```") % 2 == 1 or self._opens_span()

    def _mentioned(self) -> bool:
        """Stricter than `_in_code`, since thinking may leave a fence open."""
        return any(tag in self.text for tag in _CLOSING) or self._opens_span()

    def _opens_span(self) -> bool:
        line = self.text.rpartition("\n")[2].replace("```", "")
        return line.endswith("`") and line.count("`") % 2 == 1


def ends_thinking(text: str) -> bool:
    """Whether the text has a tag that closes thinking."""
    return any(tag in text for tag in _CLOSING.values())


def without_thinking(text: str) -> str:
    """A whole reply without its thinking, whether or not its opening tag is there."""
    speech = Speech()
    speech.add(text)
    speech.close()
    return speech.text.rstrip()
