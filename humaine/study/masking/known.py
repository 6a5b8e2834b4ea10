"""Well-known models and their makers, and what else their names can mean."""

# A maker with its models. An item's id seldom has all the names that the model will use.
FAMILIES = (
    ("OpenAI", "ChatGPT", "GPT", "o1", "o3", "o4"),
    ("Anthropic", "Claude", "Sonnet", "Opus", "Haiku"),
    ("Google", "DeepMind", "Gemini", "Gemma", "Bard", "谷歌", "グーグル", "구글"),
    ("Meta", "Llama"),
    ("xAI", "x.ai", "Grok"),
    ("Mistral", "Mixtral", "Ministral", "Magistral", "Codestral", "Le Chat"),
    ("DeepSeek", "深度求索"),
    ("Alibaba", "Qwen", "QwQ", "Tongyi", "Qianwen", "通义千问", "阿里云", "阿里巴巴"),
    ("Moonshot", "Kimi", "月之暗面"),
    ("Zhipu", "z.ai", "ChatGLM", "GLM", "智谱"),
    ("NVIDIA", "Nemotron"),
    ("Cohere", "Command"),
    ("Microsoft", "Phi", "Copilot"),
    ("Amazon", "Nova"),
    ("Baidu", "Ernie"),
    ("IBM", "Granite"),
    ("Perplexity", "Sonar"),
    ("MiniMax",),
)
# These are names in any case, and beside any word.
COINED = (
    *("OpenAI", "ChatGPT", "GPT", "DeepMind", "xAI", "Mixtral", "Ministral", "Codestral"),
    *("DeepSeek", "Qwen", "QwQ", "Tongyi", "Qianwen", "Zhipu", "ChatGLM", "Nemotron"),
)
# These are no word in lower case, though people and things have them as names too.
PROPER = ("Claude", "Gemini", "Gemma", "Kimi")
# These are so common that a capital at the start of a sentence does not make them a name.
EVERYDAY = (
    *("Sonnet", "Opus", "Haiku", "Bard", "Magistral", "Le Chat", "Moonshot", "Command", "Phi"),
    *("Copilot", "Nova", "Ernie", "Granite", "Perplexity", "Sonar", "MiniMax"),
)
# Any model may speak of these makers' other products.
HOUSEHOLD = (
    *("Google", "Microsoft", "Amazon", "Alibaba", "NVIDIA", "Baidu", "IBM"),
    *("谷歌", "グーグル", "구글", "阿里巴巴"),
)
# Words after a name that belong to it.
TIERS = (
    *("Pro", "Flash", "Mini", "mini", "Nano", "Lite", "Turbo", "Max", "Plus", "Ultra", "Large"),
    *("Medium", "Small", "Chat", "Instruct", "AI", "Labs", "Cloud", "Group", "Inc", "PBC", "R"),
    *("Advanced", "Team", "Platforms", "Research"),
)

_POETRY = r"\b(?:poe[mt]|verse|rhym|syllable|Shakespeare|a (?:sonnet|haiku))"
_SEARCH = r"\b(?:search|results|busca|such|cherch|Android|Chrome|Gmail)|搜索|検索|검색"
# For a name, the words that show it to mean something else.
OTHER_SENSES = {
    "Gemini": r"\b(?:a Gemini|zodiac|horoscope|astrolog|constellation|NASA|Taurus|Libra|Aquarius"
    r"|(?:air|star|sun|moon|rising) signs?\b)",
    "Llama": r"\b(?:alpaca|animal|wool|Andes|camel|herd|farm|zoo\b)",
    "Mistral": r"\b(?:winds?\b|Provence|Rhône)",
    "Anthropic": r"\banthropic principle",
    "Meta": r"\bmeta[- ](?:analy|tag|descri|data|learn|cogni|regress)",
    "Google": rf"{_SEARCH}|\b(?:on|try|use|using|check|just) Google\b|\bGoogle (?:it|for|the)\b",
    "Amazon": r"\b(?:river|rainforest|basin|Brazil|shop|store|buy|order|deliver|on Amazon)",
    "Microsoft": r"\b(?:Windows|Excel|Outlook|Xbox)\b",
    "NVIDIA": r"\b(?:GPU|graphics|driver)",
    "Command": r"\b(?:press|shortcut|keyboard|terminal|Mac)",
    "GPT": r"\b(?:partition|MBR|UEFI)",
    "GLM": r"\b(?:regression|linear|Poisson|binomial|logistic)",
    "o1": r"\bvisa\b",
    "o3": r"\b(?:ozone|oxygen|gcc|clang)",
    "Phi": r"\b(?:golden ratio|Greek|angle)",
    "Opus": r"\b(?:music|compos|codec|magnum)",
    "Sonnet": _POETRY,
    "Haiku": _POETRY,
    "Bard": _POETRY,
    **dict.fromkeys(("谷歌", "グーグル", "구글"), _SEARCH),
}
