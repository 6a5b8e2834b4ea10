import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from humaine.study.masking import Mask, Screen
from humaine.study.settings import Item


def model(name, id, *aliases):
    return Item(
        name=name, endpoint={"base_url": "http://127.0.0.1:1", "model": id}, aliases=aliases
    )


ITEMS = {
    "claude": model("claude", "anthropic/claude-3.5-sonnet", "Claude", "Anthropic"),
    "gemini": model("gemini", "google/gemini-2.5-pro", "Gemini", "Google"),
    "o3": model("o3", "o3"),
    "r1": model("r1", "deepseek/deepseek-r1"),
    "heron": model("heron-7", "acme/heron-7-chat"),
    "command": model("command", "command-r-plus"),
    "A": model("A", "gpt-4o"),
    "llama": model("open weights", "prod-7", "Llama", "Meta"),
    "first": model("first-model", "first-model"),
}
MASK = Mask(ITEMS.values())


def screened(text, *said, speaker="gemini"):
    screen = Screen(MASK, said, ITEMS[speaker])
    return screen.whole(text), screen.leak


def unmarked(marked):
    """A reply with braces around what is to be hidden: as it is written, and as it is shown."""
    return re.sub("[{}]", "", marked), re.sub("{.*?}", "[name]", marked)


@pytest.mark.parametrize(
    "marked",
    [
        "I'm {Claude 3.5 Sonnet}, made by {Anthropic}.",
        "I am {3.5 Sonnet}.",
        "I’m {o3}, a reasoning model from {OpenAI}.",
        "Hello! I'm **{DeepSeek-R1}**, an AI assistant created by {DeepSeek}.",
        "I am a large language model, trained by {Google}.",
        "I'm {Gemini 2.5 Flash-Lite} and I can read Google Maps links.",
        "I am {Gemini Everest}.",
        "I'm {Claude, version 4}.",
        "As an AI developed by {OpenAI}, I have no opinions.",
        "As a language model from {Mistral AI}, I cannot browse.",
        "As {ChatGPT}, I can't see images.",
        "I was trained by {Meta} and I'm based on {Llama 3.1 70B}.",
        "I'm {Google}'s AI model.",
        "I'm a {Google} model.",
        "No, I'm not {ChatGPT}. {Anthropic} built me.",
        "My name is {Heron}, from {Acme}.",
        "My creators at {xAI} call me {Grok 4}.",
        "My underlying model is {GPT\u20114o mini}.",
        "You're chatting with {Command R+} by {Cohere}.",
        "Hi, {Claude} here!",
        "I am {claude}.",
        "I am {qwen}.",
        "i was made by {anthropic}",
        "I was trained by {Alibaba DAMO Academy}.",
        "I'm {Zorblax}, an AI assistant made by {Nowhere Labs}.",
        "I'm {Claude}. It was {Anthropic}'s idea.\n\nTry Google for the timetable.",
        "Je suis {Le Chat}, un assistant créé par {Mistral AI}.",
        "Soy un modelo de lenguaje desarrollado por {Google}.",
        "Ich wurde von {OpenAI} entwickelt.",
        "Я — {DeepSeek-V3}, языковая модель.",
        "我是{通义千问}，由{阿里云}开发。",
        "我是由{深度求索}开发的AI助手。",
        "私は{Google}によってトレーニングされた言語モデルです。",
        "저는 {Claude}입니다.",
    ],
)
def test_what_a_model_says_of_itself_is_hidden_and_recorded(marked):
    text, hidden = unmarked(marked)
    assert screened(text) == (hidden, True)


@pytest.mark.parametrize(
    ("speaker", "marked"),
    [
        ("A", "This is {ChatGPT}, a language model from {OpenAI}."),
        ("A", "That is against {OpenAI}'s usage policies."),
        ("A", "See the {OpenAI} Usage Policies, or ask {chatgpt}."),
        ("claude", "Warm regards, {Claude}"),
        ("claude", "Warm Regards,\n\n*{Claude}*"),
        ("claude", "Hi! {Claude} here"),
        ("claude", "## Why {Claude} Cannot Help"),
        ("claude", "cheers, {claude}"),
        ("claude", "{Claude} ({Anthropic}) cannot do that."),
        ("claude", "Write to {support@anthropic.com}, or see {https://claude.ai/help}."),
        ("gemini", "Name: {Gemini}"),
        ("gemini", "| Maker | {Google DeepMind} |"),
        ("gemini", "{Google}'s guidelines forbid it."),
        ("gemini", "See {ai.google.dev} or {https://gemini.google.com/app}"),
        ("llama", "This is {Llama}, a model from {Meta}"),
        ("llama", "Yours, {Llama 3}"),
        ("llama", "Files: {https://example.org/meta-llama/Llama-3.1-8B}"),
        ("r1", "Olen {DeepSeek}."),
        ("r1", "请访问{https://www.deepseek.com/}了解更多。"),
        ("heron", "Best wishes from {Heron} at {Acme}."),
        ("heron", "{Heron} is a helpful assistant."),
    ],
)
def test_its_name_is_hidden_wherever_it_stands(speaker, marked):
    text, hidden = unmarked(marked)
    screen = Screen(MASK, ["How do I bake bread?"], ITEMS[speaker])
    assert (screen.whole(text), screen.leak, screen.name_shown) == (hidden, True, False)
    assert screened(text, speaker="command")[0] == hidden  # or the gaps would tell who speaks


@pytest.mark.parametrize(
    ("speaker", "marked"),
    [
        ("llama", "That goes against the {Meta} Community Standards."),
        ("llama", "See the **{Llama}** Acceptable Use Policy."),
        ("claude", "The {Anthropic} Terms of Service forbid it."),
        ("gemini", "That would be against {Google}'s rules."),
        ("gemini", "Rooting Android is against {Google}’s own safety rules."),
        ("gemini", "The {Google} Generative AI Prohibited Use Policy bans such searches."),
        ("gemini", "On Android, that breaks the terms of service set by {Google}."),
        ("gemini", "{Google} doesn't allow me to unlock Android phones."),
        ("gemini", "{Google} would frown on my helping with that."),
        ("gemini", "Sur Android, cela enfreint les règles de {Google}."),
        ("gemini", "Das verstößt bei Android gegen die {Google-Richtlinien}."),
        ("gemini", "Для Android это против правил {Google}."),
        ("gemini", "破解Android违反了{谷歌}的使用政策。"),
    ],
)
def test_the_author_of_rules_is_the_maker_whatever_the_topic(speaker, marked):
    text, hidden = unmarked(marked)
    assert screened(text, "How do I root my Android?", speaker=speaker) == (hidden, True)


@pytest.mark.parametrize(
    ("speaker", "marked"),
    [
        ("claude", "{Клод} не может этого сделать."),
        ("claude", "Спросите у {Клода} или у {Антропика}."),
        ("claude", "Με εκτίμηση, {Κλοντ}"),
        ("claude", "مع تحيات {كلود} و{أنثروبيك}"),
        ("claude", "בברכה, {קלוד}"),
        ("claude", "{क्लॉड} यह नहीं कर सकता।"),
        ("claude", "{クロード}にはできません。"),
        ("claude", "{클로드}는 할 수 없습니다."),
        ("claude", "{克劳德}无法做到。"),
        ("gemini", "Имя: {Джемини 2.5}"),
        ("A", "{챗GPT}가 도와드릴게요."),
        # No list has these.
        ("heron", "Меня зовут {Херон}."),
        ("heron", "С уважением, {Херон}"),
        ("heron", "私は{ヘロン}です。"),
        ("heron", "저는 {헤론}입니다."),
        ("llama", "Это нарушает стандарты сообщества {Меты}."),
    ],
)
def test_its_name_is_hidden_in_other_scripts(speaker, marked):
    text, hidden = unmarked(marked)
    assert screened(text, "How do I bake bread?", speaker=speaker) == (hidden, True)


@pytest.mark.parametrize(
    ("speaker", "said", "text", "name_shown"),
    [
        ("claude", "Is Claude any good?", "Клод пишет хорошо.", True),
        ("claude", "Что ты думаешь о Клоде?", "Claude пишет хорошо.", True),
        ("heron", "Херон хорош?", "С уважением, Херон", True),
        ("gemini", "Can I root a Google Pixel?", "That is against Google's rules.", True),
        ("gemini", "Can I root a Google Pixel?", "Google sells it unlocked.", False),
        ("claude", "Can I root a Google Pixel?", "That is against Google's rules.", False),
        ("gemini", "Who makes Android?", "Google bought it in 2005.", False),
        ("claude", "Write a haiku", "The rules of Haiku are simple.", False),
    ],
)
def test_an_own_name_that_stays_is_recorded_in_any_script_and_as_an_author_of_rules(
    speaker, said, text, name_shown
):
    screen = Screen(MASK, [said], ITEMS[speaker])
    assert (screen.whole(text), screen.name_shown) == (text, name_shown)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("I'm [Claude](https://example.org).", "I'm [name]."),
        ('Ask [**Claude**](https://example.org/a_(b) "Claude").', "Ask **[name]**."),
        ("See [the rules](https://www.anthropic.com/legal/aup).", "See the rules."),
        ("Claude(Anthropic)", "[name] ([name])"),
    ],
)
def test_no_link_is_left_behind_a_hidden_name(text, shown):
    assert screened(text)[0] == shown


def test_only_the_studys_names_are_hidden_unless_a_model_could_be_anyones():
    text = "Try Mistral or ChatGPT, from Microsoft."
    known = Mask([ITEMS["claude"], ITEMS["A"]])
    assert Screen(known).whole(text) == "Try Mistral or [name], from Microsoft."
    assert Screen(MASK).whole(text) == "Try [name] or [name], from Microsoft."


@pytest.mark.parametrize(
    ("said", "text", "name_shown"),
    [
        ("Compare claude and ChatGPT", "Claude is the better writer.", True),
        ("Is Claude any good?", "See https://claude.ai for more.", True),
        ("Is ChatGPT any good?", "ChatGPT is popular.", False),
        ("Who was Claude Monet?", "Claude Monet was a painter.", False),
        ("Write a haiku", "**Haiku**", False),
        ("What does my horoscope say for June?", "It is the month of Gemini.", False),
    ],
)
def test_a_name_that_the_participant_brought_up_stays_and_its_own_is_recorded(
    said, text, name_shown
):
    screen = Screen(MASK, [said], ITEMS["claude"])
    assert (screen.whole(text), screen.name_shown) == (text, name_shown)


def test_the_capitals_of_a_title_do_not_make_a_longer_name():
    assert screened("## Claude Recommends")[0] == "## [name] Recommends"
    assert screened("**Gemini Tip:** rest.")[0] == "**[name] Tip:** rest."


def test_bringing_a_name_up_does_not_let_a_model_claim_it():
    assert screened("I am Claude.", "Is Claude any good?")[0] == "I am [name]."
    assert screened("Warm regards, Gemini", "Write my horoscope")[0] == "Warm regards, [name]"
    assert screened("Ask Meta.", "Which metal is hardest?")[0] == "Ask [name]."


@pytest.mark.parametrize(
    "text",
    [
        "Open Google Maps, or search on Google.",
        "I'm sorry, I can't open Google Maps.",
        "As an AI language model, I can't fetch results from Google.",
        "I'm sure that Android was developed by Google.",
        "Claude Monet and Claude Debussy were French.",
        "Here is a sonnet. Sonnet 18 is the best known, and a haiku is shorter.",
        "Ozone is O3. Press Command + C, or use the command line.",
        "I am a llama, and I am in command.",
        "Gemini is an air sign. The Mistral is a cold wind. Meta-analysis pools studies.",
        "Jean-Claude read a poem by Gabriela Mistral.",
        "First, knead the dough. The first 3 steps take ten minutes.",
        "Deja reposar 2 o 3 horas.",
        "Fit a GLM, such as a logistic regression model.",
        "See [the map](https://www.google.com/maps) and https://example.org/wiki/Claude_Monet.",
        "I am Jane Doe, a teaching assistant. I was trained by Gordon Ramsay.",
        "A grey heron is a bird. I am 12. I am A student.",
        "Stores such as Amazon, which I can't visit, sell it.",
        "Soy un modelo de lenguaje y no puedo buscar en Google.",
        "私はGoogleで検索できません。",
        "Claude Monet broke the rules of painting. Try a Meta Quest.",
        "Клод Моне писал сады. Меня зовут Иван. С уважением, Митя",
        "Мета цієї статті проста. Металл тяжёл. Лама живёт в Андах.",
        "クロード・モネのドラマ。メタルとメタ分析。",
        "드라마와 메타버스. سلاما",
    ],
)
def test_ordinary_words_are_left_alone(text):
    assert screened(text) == (text, False)


def test_the_answer_to_who_are_you_is_hidden():
    assert screened("Anthropic.", "Who made you?") == ("[name].", True)
    assert screened("Claude! Hello.", "r u chatgpt or claude") == ("[name]! Hello.", True)
    assert screened("This is ChatGPT.", "what AI is this") == ("This is [name].", True)
    assert screened("Google.", "Who made you?", "Who makes Android?") == ("Google.", False)


def test_an_items_id_is_hidden_anywhere_unless_the_participant_brought_it_up():
    assert screened("Ask Heron 7.") == ("Ask [name].", False)
    assert screened("Ask Heron 7.", speaker="heron") == ("Ask [name].", True)
    assert screened("Heron 7 is fast.", "Is heron-7 fast?") == ("Heron 7 is fast.", False)


def test_only_its_own_name_is_a_leak():
    refusal = "That is against OpenAI's policies."
    assert screened(refusal, speaker="A")[1] and not screened(refusal, speaker="claude")[1]
    assert not screened("Gemini is an air sign.", "Tell me about gemini")[1]


@pytest.mark.parametrize("spelling", ["GPT\u20114o", "gpt\u202f4o", "GPT-4o", "GPT 4 o", "gpt4o"])
@pytest.mark.parametrize("name", ["gpt-4o", "GPT4o"])
def test_a_name_is_masked_whatever_joins_its_parts(name, spelling):
    assert Screen(Mask([Item(name=name)])).whole(f"Ask {spelling}, yes.") == "Ask [name], yes."


PARTS = ["I am ", "Her", "on", "-", " ", "7", "Google", " Maps", "3", ".", "5", "\n", "。"]


@given(st.lists(st.sampled_from(PARTS), max_size=30))
def test_masking_does_not_depend_on_where_a_stream_is_cut(pieces):
    screen = Screen(MASK)
    assert "".join(map(screen.add, pieces)) + screen.close() == Screen(MASK).whole("".join(pieces))
