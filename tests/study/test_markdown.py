from html.parser import HTMLParser

import pytest

from humaine.study.web.markdown import rendered


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script><img src=x onerror=alert(1)>",
        "[a](javascript:alert(1)) [b](data:text/html,x) <javascript:alert(1)>",
        '![a](http://127.0.0.1:1/a.png) [a](http://127.0.0.1:1 "x\\" onclick=\\"y")',
        '```x" onclick="y\ncode\n```\n\n|a|\n|-:|\n|<b><br><br onclick=y>|',
        r"$\text{<img src=x onerror=alert(1)>}$ $\text{&lt;b&gt;}$ $$\href{javascript:y}{x}$$",
        r"\(\style{color:red}{x} \class{unseen}{y} \unicode{x3C}b\unicode{x3E}\) $</math><b>$",
    ],
)
def test_markdown_can_run_nothing_and_load_nothing(text):
    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda name, attributes: tags.append((name, dict(attributes)))
    parser.feed(rendered(text))
    for name, attributes in tags:
        if name in ("math", "mrow", "mi", "mo", "mtext"):
            assert set(attributes) <= {"display"}
            continue
        assert name in ("p", "a", "pre", "code", "table", "thead", "tbody", "tr", "th", "td", "br")
        assert set(attributes) <= {"href", "title", "target", "rel", "class"}
        assert attributes.get("href", "http:").startswith("http:")


@pytest.mark.parametrize(
    ("text", "display"),
    [
        (r"So $\frac{a_1}{b_1}$ it is.", "inline"),
        (r"So \( \frac{a*b}{c*d} \) it is.", "inline"),
        (r"$$\begin{aligned} x &= \frac{a}{b} \\ y &= 1 \end{aligned}$$", "block"),
        (r"So $$\frac{a}{b}$$ it is.", "block"),
        ("1. Divide:\n   \\[\n   x\n   =\n   - \\frac{a}{b}\n   \\]", "block"),
    ],
)
def test_mathematics_is_typeset(text, display):
    html = rendered(text)
    assert f'<math display="{display}">' in html and "<mfrac>" in html
    assert not any(left in html for left in ("\\", "$", "<em>", "<ul>", "<h1>", "&amp;"))


@pytest.mark.parametrize(
    "text",
    [
        "It costs $5 to $10, or $5-$10, or 5$ and 10$, or US$5 and A$ more.",
        "Type `$x$` or `\\(x\\)`.\n\n```sh\necho $$\necho $$ $a$\n```",
        "- Cafe ($$)\n- Bistro ($$), or $$-$$$\n\n| A | $$ |\n|---|---|\n| B | $$ |",
        r"As in \[1\].",
        r"Half of $\frac{a}{$ and $\def\a{\a}\a$",
    ],
)
def test_money_code_and_broken_formulas_stay_text(text):
    html = rendered(text)
    assert "<math" not in html and html.count("$") == text.count("$")


def test_a_line_break_is_taken_in_a_table_and_nowhere_else():
    html = rendered("| a |\n|---|\n| one<br>two<BR />`<br>` |\n\nUse <br> for that.")
    assert "<td>one<br>two<br><code>&lt;br&gt;</code></td>" in html
    assert "Use &lt;br&gt; for that." in html
