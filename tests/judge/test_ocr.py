import shutil

import pytest
from PIL import Image

from humaine.errors import HumaineWarning, InputError
from humaine.judge import read_conversations, read_screenshots
from tests.judge.screenshots import draw

pytestmark = pytest.mark.service

CHAT = [
    (None, "Today 9:41"),
    ("right", "I baked bread this morning and it came out flat."),
    ("left", "That happens to everyone at first. How long did you let the dough rise?"),
    ("right", "Ten minutes"),
    ("right", "Was that too short?"),
    ("left", "Try two hours."),
]


@pytest.fixture(autouse=True)
def tesseract(monkeypatch):
    if not shutil.which("tesseract"):
        pytest.skip("tesseract is absent: .ci/llm installs it")
    monkeypatch.setenv("OMP_THREAD_LIMIT", "1")  # Its threads spin when the cores are shared.


def said(conversation):
    sides = {"user": "right", "assistant": "left"}
    return [(sides[message["role"]], message["content"]) for message in conversation.messages]


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("light.png", {"theme": "light"}),
        ("dark.png", {"theme": "dark"}),
        ("green.png", {"theme": "green", "scale": 3}),
        ("no_bubble.png", {"theme": "plain"}),
        ("compressed.jpg", {"theme": "light"}),
        ("avatars.png", {"theme": "dark", "avatars": True}),
    ],
)
def test_every_bubble_is_read_and_given_to_its_side(tmp_path, name, settings):
    (found,) = read_screenshots(draw(tmp_path / name, CHAT, **settings))
    assert said(found) == CHAT[1:]
    assert (found.id, found.fields["other_text"]) == (name, "Today 9:41")


def test_a_small_screenshot_loses_no_bubble(tmp_path):
    (found,) = read_screenshots(draw(tmp_path / "small.png", CHAT, "dark", scale=1))
    # A known limit: at 15 pixels, tesseract can read "rn" as "m".
    assert [(side, text.replace("moming", "morning")) for side, text in said(found)] == CHAT[1:]


def test_the_field_for_typing_is_no_message(tmp_path):
    (found,) = read_screenshots(draw(tmp_path / "chat.png", [*CHAT[4:], ("field", "Message")]))
    assert (said(found), found.fields["other_text"]) == (CHAT[4:], "Message")


def test_scrolled_screenshots_join_in_order_without_repeats(tmp_path):
    draw(tmp_path / "shot 9.png", CHAT[:4])
    draw(tmp_path / "shot 10.png", CHAT[3:])
    (found,) = read_screenshots(tmp_path, join=True)
    assert said(found) == CHAT[1:]


def test_the_command_writes_what_the_judges_read(cli, examples, tmp_path):
    out = tmp_path / "new" / "chats.jsonl"
    run = cli("judge", "ocr", examples / "screenshot.png", "--out", out, "--user-side", "left")
    assert (run.status, run.err) == (0, "")
    assert read_conversations(out)[0].messages[0] == {"role": "assistant", "content": CHAT[1][1]}


def test_a_picture_without_a_chat_is_pointed_out(tmp_path):
    Image.new("L", (300, 200), 128).save(tmp_path / "grey.png")
    with pytest.warns(HumaineWarning, match="Check 'grey.png'"):
        assert read_screenshots(tmp_path)[0].messages == ()


def test_what_cannot_be_read_is_refused(tmp_path, examples, monkeypatch):
    with pytest.raises(InputError, match="holds no image"):
        read_screenshots(tmp_path)
    with pytest.raises(InputError, match="as an image"):
        read_screenshots(examples / "votes.csv")
    (tmp_path / "photo.HEIC").write_bytes(b"\0\0\0\x18ftypheic")
    with pytest.raises(InputError, match=r"photo\.HEIC as an image"):
        read_screenshots(tmp_path)
    Image.new("1", (7000, 7000)).save(tmp_path / "huge.png")
    with pytest.raises(InputError, match="Cut it into parts"):
        read_screenshots(tmp_path / "huge.png")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="Install the program tesseract"):
        read_screenshots(examples / "screenshot.png")
