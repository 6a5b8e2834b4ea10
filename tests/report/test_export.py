import re
import shutil
import subprocess

import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from humaine import HumaineWarning, InputError
from humaine.report import to_latex, to_markdown
from humaine.report.latex_text import NEEDS_FONT, escaped
from tests.report.names import AWKWARD

TABLE = pd.DataFrame(
    {"item": ["a_b", "c"], "rank": pd.array([1, None], "Int64"), "change": [-1.234, -0.001]}
)


def test_markdown():
    assert to_markdown(TABLE, caption="95% *intervals*") == (
        "| item   |   rank |   change |\n"
        "|:-------|-------:|---------:|\n"
        "| a\\_b   |      1 |    -1.23 |\n"
        "| c      |        |     0.00 |\n"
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
    def heads(table):
        return next(line for line in to_latex(table).splitlines() if "&" in line)

    head = heads(fit.tie_rates(dimension="overall"))
    assert r"Group & Tie rate & 95\% interval & Observed" in head
    first = fit.leaderboard().iloc[0]
    assert f"({first.score_low:.2f}, {first.score_high:.2f})" in to_latex(fit.leaderboard())
    for table in (fit.leaderboard(), fit.heterogeneity(), fit.parameters(), fit.adjustment()):
        assert "_" not in heads(table)


def test_a_leaderboard_is_the_command_lines_table(plain, cli, tmp_path):
    plain.save(saved := tmp_path / "fit.nc")
    printed = cli("report", saved, "--format", "latex").out
    assert to_latex(plain) == printed
    assert to_markdown(plain) == cli("report", saved, "--format", "markdown").out
    rows = [line for line in to_latex(plain.leaderboard()).splitlines() if "&" in line]
    assert len(rows) == 4 and all(row in printed for row in rows)


def test_a_table_names_its_level_and_its_joint_ranks(plain, cli, tmp_path):
    plain.save(saved := tmp_path / "fit.nc")
    text = cli("report", saved, "--format", "latex", "--level", 0.8, "--simultaneous").out
    best = plain.leaderboard(level=0.8, simultaneous=True).iloc[0]
    assert r"Score & 80\% interval & Win rate & Ranks & Tier" in text
    assert f"({best.score_low:.2f}, {best.score_high:.2f})" in text
    assert r"central 80\% intervals" in text and "ranks are simultaneous" in text


def test_columns_that_the_user_chose_or_added_are_kept(fit):
    board = fit.leaderboard(by="age", dimension="overall")
    head = next(x for x in to_latex(board.assign(price=1)).splitlines() if "Item" in x)
    assert head.startswith("Group & Rank") and "Price" in head and "Skill" not in head
    shares = to_latex(board[["rank", "win_rate", "win_rate_low", "win_rate_high"]])
    assert re.search(r"\d\d\\% & \(\d\d\\%, \d\d\\%\)", shares)


def test_a_caption_may_hold_latex_and_a_label():
    text = to_latex(TABLE, caption=r"95% of $\tau_1$, as in \cite{a_b}", label="tab:a_b")
    assert r"\caption{95\% of $\tau_1$, as in \cite{a_b}}" + "\n\\label{tab:a_b}" in text
    assert r"\caption{a\_b costs \$5}" in to_latex(TABLE, caption="a_b costs $5")
    with pytest.raises(InputError, match="cannot be a label"):
        to_latex(TABLE, label="a}b")


def test_an_empty_table_keeps_its_heads():
    assert "change" in to_markdown(TABLE[:0]) and "change" in to_latex(TABLE[:0])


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
def test_long_names_do_not_overflow_the_page(fit, tmp_path):
    board = fit.leaderboard(dimension="overall")
    unbroken = pd.DataFrame({"item": ["W" * 90, "a_" * 50], "other": "x" * 70, "n": 1})
    tables = [
        to_latex(fit),
        to_latex(board),
        to_latex(pd.concat([board] * 10), caption="Long", label="tab:long"),
        to_latex(fit.on_scale().leaderboard(dimension="overall"), caption="Ratings"),
        to_latex(fit.leaderboard(dimension="overall", simultaneous=True).assign(both_bad=0.12)),
        to_latex(fit.difference(dimension="overall", population="sample"), caption="Pairs"),
        to_latex(unbroken, label="tab:unbroken"),
    ]
    text = compiled(tmp_path, "pdflatex", "\\clearpage\\noindent\n".join(tables))
    assert "Overfull" not in (tmp_path / "t.log").read_text(errors="replace")
    assert re.sub("[-\\s]", "", AWKWARD[2])[-8:] in re.sub("[-\\s]", "", text)
    assert "tab:long" in (tmp_path / "t.aux").read_text()


@pytest.mark.service
def test_other_scripts_compile_as_the_warning_says(tmp_path):
    with pytest.warns(HumaineWarning, match="LuaLaTeX or XeLaTeX, with .usepackage{fontspec}"):
        table = to_latex(pd.DataFrame({"item": ["通义千问 α ≥ 2", "さくら", "한국어"]}))
    assert table.startswith("% pdfLaTeX cannot")
    font = r"\usepackage{fontspec}\setmainfont{WenQuanYi Micro Hei}"
    text = compiled(tmp_path, "lualatex", table, font)
    assert all(word in text for word in ("通义千问", "さくら", "한국어", "≥"))
