import pandas as pd
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from humaine.report import to_latex, to_markdown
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
