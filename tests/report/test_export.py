import shutil
import subprocess

import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from humaine import HumaineWarning
from humaine.report import to_latex, to_markdown
from humaine.report.latex_text import NEEDS_FONT, escaped
from tests.report.names import AWKWARD

TABLE = pd.DataFrame(
    {"item": ["a_b", "c"], "rank": pd.array([1, None], "Int64"), "change": [-1.234, -0.001]}
)


def test_markdown():
    assert to_markdown(TABLE, caption="95% *intervals*") == (
        "| item | rank | change |\n"
        "| ---- | ---: | -----: |\n"
        "| a\\_b |    1 |  -1.23 |\n"
        "| c    |      |   0.00 |\n"
        "\n95% \\*intervals\\*\n"
    )


def test_latex():
    assert to_latex(TABLE, digits=1).splitlines() == [
        r"\begin{tabular}{lrr}",
        r"\toprule",
        r"item & rank & change \\",
        r"\midrule",
        r"a\_b & 1 & $-$1.2 \\",
        r"c &  & 0.0 \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]
    assert r"\caption{95\% intervals}" in to_latex(TABLE, caption="95% intervals")


@given(st.lists(st.text("\\`*_[]()<>|&;~$#!:-ab", min_size=1), min_size=1, max_size=4))
@example(AWKWARD)
def test_a_markdown_parser_reads_back_the_very_text(names):
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    tokens = parser.parse(to_markdown(pd.DataFrame({"item": names})))
    cells = [[(c.type, c.content) for c in t.children] for t in tokens if t.type == "inline"]
    assert cells == [[("text", name)] for name in ["item", *names]]


def test_latex_gets_no_command_from_a_name():
    table = pd.DataFrame({"item": ["[1] \\input{x} $a^b$ & 5% #~<|>\n--"]})
    assert to_latex(table).splitlines()[4] == (
        r"{[}1{]} \textbackslash{}input\{x\} \$a\textasciicircum{}b\$ \& 5\% \#\textasciitilde{}"
        r"\textless{}\textbar{}\textgreater{} -{}- \\"
    )


def test_a_matrix_keeps_its_row_names(plain):
    wins = plain.win_probabilities()
    assert to_markdown(wins).splitlines()[2].startswith(f"| {wins.index[0]}")


def test_a_fits_tables_get_headers_in_words(fit):
    head = to_latex(fit.tie_rates()).splitlines()[2]
    assert r"Group & Tie rate & 95\% interval & Observed" in head
    first = fit.leaderboard().iloc[0]
    assert f"({first.score_low:.2f}, {first.score_high:.2f})" in to_latex(fit.leaderboard())
    for table in (fit.leaderboard(), fit.heterogeneity(), fit.parameters(), fit.adjustment()):
        assert "_" not in to_latex(table).splitlines()[2]


def compiled(folder, engine, table, preamble=""):
    """The text of the PDF."""
    if not (shutil.which(engine) and shutil.which("pdftotext")):
        pytest.skip(f"{engine} or pdftotext is absent: .ci/latex installs them")
    opening = r"\documentclass{article}\usepackage{booktabs,longtable}\pagestyle{empty}"
    text = f"{opening}{preamble}\\begin{{document}}\n{table}\\end{{document}}"
    (folder / "t.tex").write_text(text, encoding="utf-8")
    command = [engine, "-interaction=nonstopmode", "-no-shell-escape", "t.tex"]
    status = subprocess.run(command, cwd=folder, capture_output=True).returncode
    log = (folder / "t.log").read_text(errors="replace")
    assert (status, "Missing character" in log) == (0, False), log[-1500:]
    return subprocess.check_output(["pdftotext", "t.pdf", "-"], cwd=folder, encoding="utf-8")


@pytest.mark.service
def test_pdflatex_sets_every_table_that_gets_no_warning(fit, tmp_path, recwarn):
    letters = []
    for letter in map(chr, [*range(0x21, 0x7F), *range(0xA1, 0x180), *range(0x391, 0x3CA)]):
        letters += [letter] * (not NEEDS_FONT.search(escaped(letter)))
    names = ["α-tuned ≥ 7B", "Łódź – “x” … € ≤≠≈∞→←", *AWKWARD, *letters]
    tables = [
        to_latex(pd.DataFrame({"item": names}), caption="Long, 95% & more"),
        to_latex(fit.leaderboard(), caption="Scores"),
        to_latex(fit.heterogeneity()),
    ]
    text = compiled(tmp_path, "pdflatex", "\\clearpage\n".join(tables))
    assert "α-tuned ≥ 7B" in text and len(letters) > 300
    assert not recwarn


@pytest.mark.service
def test_other_scripts_compile_as_the_warning_says(tmp_path):
    with pytest.warns(HumaineWarning, match="LuaLaTeX or XeLaTeX, with .usepackage{fontspec}"):
        table = to_latex(pd.DataFrame({"item": ["通义千问 α ≥ 2", "さくら", "한국어"]}))
    assert table.startswith("% pdfLaTeX cannot")
    font = r"\usepackage{fontspec}\setmainfont{WenQuanYi Micro Hei}"
    text = compiled(tmp_path, "lualatex", table, font)
    assert all(word in text for word in ("通义千问", "さくら", "한국어", "≥"))
