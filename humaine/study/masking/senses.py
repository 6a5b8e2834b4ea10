"""Whether a name is plainly something else: "Claude Monet", "a llama", "search on Google"."""

import re

from humaine.study.masking import known
from humaine.study.masking.introductions import after, before, is_cited
from humaine.study.masking.names import COINED, HOUSEHOLD, HYPHENS, PROPER, key

_SENSES = {key(name): re.compile(words, re.I) for name, words in known.OTHER_SENSES.items()}
_OF_MODELS = re.compile(
    r"\b(?:(?-i:AI)|LLMs?|chatbots?|models?|assistants?|trained|polic(?:y|ies)|guidelines)\b", re.I
)
_LIKE_AN_ID = re.compile(rf"(?=.{{4}}).*[\d/{HYPHENS}]")  # "O3" is also ozone.
_VERSIONED = re.compile(rf"\d\.\d|[{HYPHENS}]\d")
# Capitalised words that go on with a name. In a heading, any small word has a capital too.
MORE_CAPITALS = re.compile(
    r"(?:[ \xa0](?!(?:I|A|Is|Has|Can|Cannot|Will|Says|And|At|By|From|Here)\b)[A-ZА-ЯΑ-Ω]\w*"
    r"|[・·][\u30a1-\u30fc\u4e00-\u9fff]+)+"  # Japanese and Chinese join names with a dot.
)
_FIRST_NAME = re.compile(r"(?:\b[a-z]+ [A-Z][a-z]+ |[A-Z][a-z]+-)\Z")
_SIGNS_OFF = re.compile(r"(?:[—–]|(?:\w+ ){0,2}\w+[,:])?[ *_]*")
_OPENS_A_TITLE = re.compile(r"^ *(?:#+ +|\*\*)\Z", re.M)
_NO_WORD_YET = re.compile(r"[\W\d_]*\Z")
_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]e|[Mm]y)\b")
_GOES_ON = re.compile(r"[*_]*[,:]?[*_]* \w|-[a-z]")


def senses_in(text: str) -> set[str]:
    """The keys of the names whose other meaning the text speaks of."""
    return {name for name, words in _SENSES.items() if words.search(text)}


def is_a_word(found: re.Match[str]) -> bool:
    """Whether it is an ordinary word in lower case, as "llama" is and "chatgpt" is not."""
    name = found["name"]
    plain = name.islower() and name.replace(" ", "").isalpha()
    return plain and key(name) not in COINED | PROPER and not _VERSIONED.search(found[0])


def is_something_else(found: re.Match[str], topics: set[str], everyday: set[str]) -> bool:
    """Whether a name, as found in its sentence, means neither a model nor its maker.

    Parameters
    ----------
    found
        A match of `Mask.names`.
    topics
        The `senses_in` the participant's messages.
    everyday
        The keys of names that are also common words.
    """
    if is_a_word(found):
        return True
    if _LIKE_AN_ID.match(found["name"]) or _VERSIONED.search(found[0]):
        return False
    name = key(found["name"])
    if name not in everyday and is_cited(found):
        return False
    nearby = before(found) + found[0] + after(found)
    of_models = bool(_OF_MODELS.search(nearby))
    in_another_sense = name in _SENSES and bool(_SENSES[name].search(nearby))
    in_a_longer_name = bool(MORE_CAPITALS.match(after(found)) or _FIRST_NAME.search(before(found)))
    if name in HOUSEHOLD and found[0] == found["name"] and (in_another_sense or in_a_longer_name):
        return True  # "As an AI, I cannot open Google Maps."
    if of_models and name != "glm":  # A GLM is a model in either sense.
        return False
    if in_another_sense:
        return True
    # The participant's topic is a weaker sign. It does not hold where a model speaks of itself.
    of_the_speaker = is_a_signature(found) or (name in HOUSEHOLD and _FIRST_PERSON.search(nearby))
    if name in topics and not of_the_speaker:
        return True
    if name in everyday and _opens_its_sentence(found):
        return True
    # Every word of a heading or a bold label has a capital, as in "## Claude Recommends".
    opens_a_title = bool(_OPENS_A_TITLE.search(found.string, 0, found.start()))
    return in_a_longer_name and name not in COINED and not opens_a_title


def is_a_signature(found: re.Match[str]) -> bool:
    """Whether it ends a short line that is no sentence, as in "Warm regards, Gemini"."""
    return bool(_SIGNS_OFF.fullmatch(before(found)) and re.fullmatch(r"[^\w.!]*", after(found)))


def _opens_its_sentence(found: re.Match[str]) -> bool:
    """Whether it comes first with more to follow, unlike a signature."""
    return bool(
        _NO_WORD_YET.match(before(found)) and _GOES_ON.match(found.string, found.end("name"))
    )
