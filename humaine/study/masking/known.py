"""Well-known models and their makers, and what else their names can mean."""

# A maker with its models. An item's id seldom has all the names that the model will use.
FAMILIES = (
    ("OpenAI", "ChatGPT", "GPT", "o1", "o3", "o4"),
    ("Anthropic", "Claude", "Sonnet", "Opus", "Haiku"),
    ("Google", "DeepMind", "Gemini", "Gemma", "Bard"),
    ("Meta", "Llama"),
    ("xAI", "x.ai", "Grok"),
    ("Mistral", "Mixtral", "Ministral", "Magistral", "Codestral", "Le Chat"),
    ("DeepSeek",),
    ("Alibaba", "Qwen", "QwQ", "Tongyi", "Qianwen"),
    ("Moonshot", "Kimi"),
    ("Zhipu", "z.ai", "ChatGLM", "GLM"),
    ("NVIDIA", "Nemotron"),
    ("Cohere", "Command"),
    ("Microsoft", "Phi", "Copilot"),
    ("Amazon", "Nova"),
    ("Baidu", "Ernie"),
    ("IBM", "Granite"),
    ("Perplexity", "Sonar"),
    ("MiniMax",),
)
# How other scripts write a name. Ukrainian's "Мета" is left out, as it also means "the aim".
IN_OTHER_SCRIPTS = {
    "OpenAI": "ОпенАИ, ОпенЭйАй, أوبن إيه آي, ओपनएआई, オープンAI, オープンエーアイ, "
    "오픈AI, 오픈에이아이",
    "ChatGPT": "ЧатГПТ, Чат ГПТ, شات جي بي تي, تشات جي بي تي, चैटजीपीटी, チャットGPT, "
    "챗GPT, 챗지피티",
    "Anthropic": "Антропик, Антропік, Энтропик, אנתרופיק, أنثروبيك, एंथ्रोपिक, アンソロピック, "
    "アンスロピック, 앤트로픽, 앤스로픽",
    "Claude": "Клод, Клауд, Κλοντ, Κλωντ, קלוד, كلود, کلود, क्लॉड, क्लाउडे, クロード, 클로드, 克劳德, "
    "克勞德",
    "Google": "Гугл, Γκουγκλ, גוגל, جوجل, غوغل, گوگل, गूगल, グーグル, 구글, 谷歌, กูเกิล",
    "Gemini": "Джемини, Джеміні, Джеминай, Гемини, Τζέμινι, جيميني, جيميناي, जेमिनी, ジェミニ, "
    "제미나이, 제미니",
    "Gemma": "Джемма, ジェマ, 젬마",
    "Meta": "ميتا, मेटा, メタ, 메타",
    "Llama": "Ллама, لاما, ラマ, 라마",
    "Grok": "Грок, גרוק, جروك, غروك, ग्रोक, グロック, 그록",
    "Mistral": "Мистраль, Мистрал, Містраль, ميسترال, मिस्ट्रल, ミストラル, 미스트랄",
    "DeepSeek": "Дипсик, Діпсік, ديب سيك, डीपसीक, ディープシーク, 딥시크, 深度求索",
    "Alibaba": "Алибаба, علي بابا, अलीबाबा, アリババ, 알리바바, 阿里巴巴",
    "Qwen": "Квен, クウェン, 큐웬, 通义千问, 通義千問, 千问",
    "Tongyi": "通义, 阿里云",
    "Moonshot": "月之暗面",
    "Kimi": "Кими",
    "Zhipu": "智谱",
    "Microsoft": "Майкрософт, مايكروسوفت, マイクロソフト, 마이크로소프트, 微软",
    "Baidu": "百度",
    "Ernie": "文心一言",
}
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
HOUSEHOLD = ("Google", "Microsoft", "Amazon", "Alibaba", "NVIDIA", "Baidu", "IBM")
# Words after a name that belong to it.
TIERS = (
    *("Pro", "Flash", "Mini", "mini", "Nano", "Lite", "Turbo", "Max", "Plus", "Ultra", "Large"),
    *("Medium", "Small", "Chat", "Instruct", "AI", "Labs", "Cloud", "Group", "Inc", "PBC", "R"),
    *("Advanced", "Team", "Platforms", "Research"),
)

_POETRY = r"\b(?:poe[mt]|verse|rhym|syllable|Shakespeare|a (?:sonnet|haiku))"
_SEARCH = (
    r"\b(?:search|results|busca|such|cherch|поиск|пошук|Android|Chrome|Gmail)"
    "|بحث|खोज|सर्च|搜索|検索|검색"
)
# For a name, the words that show it to mean something else.
OTHER_SENSES = {
    "Gemini": r"\b(?:a Gemini|zodiac|horoscope|astrolog|constellation|NASA|Taurus|Libra|Aquarius"
    r"|(?:air|star|sun|moon|rising) signs?\b)",
    "Llama": r"\b(?:alpaca|animal|wool|Andes|camel|herd|farm|zoo\b)",
    "Mistral": r"\b(?:winds?\b|Provence|Rhône)",
    "Anthropic": r"\banthropic principle",
    "Meta": r"\bmeta[- ](?:analy|tag|descri|data|learn|cogni|regress)"
    "|(?:メタ|메타|मेटा) ?(?:分析|認知|분석|인지|डेटा)",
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
}
