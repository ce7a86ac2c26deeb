"""A study's tables in Markdown and LaTeX."""

import re
from collections.abc import Sequence

from kelpie_sem.study.tables import LEGEND, Table

_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


def markdown(tables: dict[str, Table]) -> str:
    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(re.sub(r"([\\|*_`<])", r"\\\1", cell) for cell in cells) + " |"

    blocks = (
        "\n".join([f"## {title}", "", line(head), line(["---"] * len(head)), *map(line, body)])
        for title, (head, *body) in tables.items()
    )
    return "\n\n".join([*blocks, LEGEND]) + "\n"


def latex(tables: dict[str, Table]) -> str:
    def text(cell: str) -> str:
        return re.sub(r"[\\~^<>|&%$#_{}]", lambda match: _LATEX.get(match[0], "\\" + match[0]), cell)

    def line(cells: Sequence[str]) -> str:
        return " & ".join(f"{{{text(cell)}}}" for cell in cells) + r" \\"

    lines = [r"% needs \usepackage{booktabs}"]
    for title, (head, *body) in tables.items():
        lines += [
            r"\begin{table*}",
            rf"\caption{{{text(f'{title}. {LEGEND}')}}}",
            rf"\begin{{tabular}}{{{'l' * len(head)}}}",
        ]
        lines += [
            r"\toprule",
            line(head),
            r"\midrule",
            *map(line, body),
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table*}",
            "",
        ]
    return "\n".join(lines)
