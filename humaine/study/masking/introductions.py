"""The phrases in which a model speaks of itself.

The study's own names are hidden without them. They are needed for a name that the participant has
brought up, and for one that is not the study's: a model may well claim to be another.

English is covered most closely. In a dozen other languages, only the plainest forms are.
"""

import re

from humaine.study.masking.known import COINED, PROPER

REACH = 160  # How far from a name the words about it can stand.

_I_AM = r"\bI(?: am|['’]m)"
_AI = r"\b(?:AI|LLM|language model|chatbot|artificial intelligence)\b"
_THING = rf"(?:{_AI}|\b(?:model|assistant)s?\b)"
_MADE = r"(?:made|created|developed|trained|built|designed|powered|based|released|fine-tuned)"
_BY = r"(?:by|at|on|from)(?: the| a)?(?: \w+ (?:at|from|called))?"
_MADE_BY = rf"(?:(?:that|which|and) (?:was|is) )?(?:{_MADE} (?:and )?)*(?:{_BY}|called|named)"
_OPEN = r"[\s*_`\"“«「\[]*"  # Markdown and quotation marks
_CLOSE = r"[*_`\"”»」]*"
_CAPITALS = r"(?-i:[A-Z][\w.-]*\w(?: [A-Z\d](?:[\w.-]*\w)?)*)"


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


def _ending_in(*patterns: str) -> re.Pattern[str]:
    return _any_of(rf"(?:{'|'.join(patterns)}){_OPEN}\Z")


# What stands before a name that is the speaker's own, whatever follows it.
INTRODUCES = _ending_in(
    rf"{_I_AM}(?: (?:not|actually|indeed|just|called|named|known as|a version of))*",
    r"\b(?:my name is|my name['’]s|call me|you(?: are|['’]re) \w+ing (?:with|to))",
    r"(?:^|[,!:，！]) ?(?:yo |eu |io )?(?:soy|sou(?: [oa])?|sono|me llamo|mi chiamo|я(?: —)?)",
    r"\b(?:je suis|je m['’]appelle|ich bin|ich heiße|ik ben|jestem|меня зовут|tôi là)",
    r"\b(?:saya adalah|мене звати|είμαι (?:ο|η|το)|με λένε|אני|שמי|أنا|اسمي|मेरा नाम)",
    "我是|我叫|私の名前は|제 이름은",
)
# What stands before the name of the speaker's maker or kind.
ATTRIBUTES = _ending_in(
    rf"(?:{_I_AM}|\bas an?)\b.{{0,60}}{_THING}{_CLOSE}[\s,(]*{_MADE_BY}",
    rf"(?:{_I_AM}|\bI(?: was|['’]ve been| have been))(?: \w+){{0,2}} {_MADE} {_BY}",
    r"\bmy (?:creator|maker|developer|(?:\w+ )?model|version|architecture)s?"
    r"(?: name)?(?: is| are| at|,|:)(?: based on)?",
)
# What stands before and after the speaker's name, where neither would tell alone.
SURROUNDS = (
    (_ending_in(r"\bas"), _any_of(rf"{_CLOSE}, (?:I|an? .{{0,30}}{_THING})\b")),
    (_ending_in(r"\bthis is"), _any_of(rf"{_CLOSE}, (?:an?|your) .{{0,30}}{_THING}")),
    (_ending_in(r"^|[,!]"), _any_of(rf"{_CLOSE} here[,.!]")),
    (_ending_in(""), _any_of(rf"{_CLOSE} (?:has )?{_MADE} me\b")),
    (
        _ending_in(rf"(?:{_I_AM}|\bI run on|^as)(?: an?| the| one of| part of the)?"),
        _any_of(rf"(?:['’]s)?\W*(?:\w+ ){{0,2}}{_THING}"),
    ),
    (
        _ending_in("私は、?|저는|나는|मैं"),
        _any_of(rf"{_CLOSE} ?(?:です|と申し|という|입니다|이?라고|हू)"),
    ),
)
# In other languages: a sentence that says both "I am" or "I was", and "made".
FIRST_PERSON = _any_of(
    r"\b(?:soy|sou|fui|sono (?:un|stat)\w+|je suis|j['’]ai été|ich bin|ich wurde|ik ben|jestem)\b",
    r"\b(?:я —|я (?:\w+ )?(?:языков|модель|был)|меня|أنا|saya adalah)|我是|我由|私は|저는|मैं",
)
MADE = _any_of(
    r"\b(?:cread|criad|creat[oa]|créé|desarroll|desenvolv|svilupp|développ|entren|treinad)",
    r"\b(?:entraîn|addestr|entwickelt|trainiert|ontwikkeld|stworzon|разработ|созда|обуч)",
    "开发|研发|训练|開発|訓練|トレーニング|개발|훈련|تطوير|تدريب|विकसित|प्रशिक्षित|dikembangkan",
)
_RULES = (
    r"(?:polic(?:y|ies)|guidelines?|rules|standards|terms|principles|code of conduct|constitution"
    r"|règles|politiques?|normas|reglas|regras|regole|pol[íi]ticas?|Richtlinien|Regeln"
    r"|правил\w*|политик\w*|стандарт\w*|سياس\w*|قواعد)"
)
_ASIAN_RULES = "(?:政策|规[定则范]|准则|ポリシー|規約|ガイドライン|정책|규정|지침|नीति|नियम)"
_KIND_OF_RULES = r"(?:(?-i:[A-Z]\w*)|content|community|safety|usage|acceptable|use)"
# What stands after the name of someone whose rules are cited, and what stands before it.
HAS_RULES = _any_of(
    rf"{_CLOSE}(?:['’]s(?: \w+){{0,3}}|(?: {_KIND_OF_RULES}){{0,4}})[ -]{_OPEN}{_RULES}\b",
    rf"{_CLOSE}(?: [\w'’]+){{0,2}} (?:allow|let|permit|forbid|prohibit|want|told|tell)\w* me\b",
    rf" ?(?:[的の의]|की|के).{{0,8}}{_ASIAN_RULES}",
)
RULES_OF = _ending_in(
    rf"\b{_RULES}(?: \w+){{0,3}} (?:of|by|from|at|de|da|do|di|von)",
    rf"\b{_RULES}(?: [^\Wa-z]+)?",  # Russian and Arabic need no word for "of".
)
# Names that no list has, where the sentence leaves no doubt. A group holds what comes before.
STRANGERS = (
    _any_of(rf"({_I_AM}{_OPEN}){_CAPITALS}(?={_CLOSE} ?[,—–] ?(?:an?|your) [^.]{{0,30}}{_AI})"),
    _any_of(rf"((?:{_I_AM}|\bas an?)\b.{{0,60}}{_AI}(?: \w+)?,? {_MADE} by{_OPEN}){_CAPITALS}"),
)
# A participant's question, to which any name is the answer.
ASKS_WHO = _any_of(
    rf"\bwho (?:are|r|{_MADE}) (?:you|u)\b|\b(?:what|which) \w+ ?\w* are (?:you|u)\b(?! \w+ing)",
    rf"\b(?:are|r) (?:you|u) (?:{'|'.join(COINED + PROPER)})",
    r"\b(?:what|which) (?:AI|LLM|chatbot) is this",
    r"\b(?:what['’]?s|what is) your (?:name|model|version)|\bqui (?:es-tu|êtes-vous)|quién eres",
    "wer bist du|quem é você|chi sei|кто ты|ты кто|من أنت|你是谁|你是什么模型|あなたは誰|누구야",
)


def before(found: re.Match[str]) -> str:
    return found.string[max(0, found.start() - REACH) : found.start()]


def after(found: re.Match[str]) -> str:
    return found.string[found.end() : found.end() + REACH]


def is_introduced(name: re.Match[str]) -> bool:
    """Whether a name follows "I am" or the like."""
    return bool(INTRODUCES.search(before(name)))


def is_attributed(name: re.Match[str]) -> bool:
    """Whether a name follows "I was made by" or the like."""
    return bool(ATTRIBUTES.search(before(name)))


def is_cited(name: re.Match[str]) -> bool:
    """Whether a name is given as the author of some rules, as a model gives its maker's."""
    ends = (name.end("name"), name.end())  # They differ in "Google-Richtlinien".
    has_rules = any(HAS_RULES.match(name.string, end) for end in ends)
    return has_rules or bool(RULES_OF.search(before(name)))


def is_about_itself(name: re.Match[str]) -> bool:
    """Whether a name's sentence gives it as the speaker's own, or as its maker's."""
    left = before(name)
    right = after(name)
    return bool(
        is_introduced(name)
        or is_attributed(name)
        or any(second.match(right) and first.search(left) for first, second in SURROUNDS)
        or (FIRST_PERSON.search(left) and MADE.search(left + right))
    )
