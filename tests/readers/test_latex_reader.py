import pytest

from extsum_jax.errors import InputError
from extsum_jax.readers.files import document_from_bytes, read_document
from extsum_jax.readers.latex import macros
from extsum_jax.readers.sections import skip_sections

PAPER = r"""% A draft.
\documentclass[11pt]{article}
\usepackage[utf8]{inputenc}
\newcommand{\boat}{\textsc{Heron}\xspace}
\newcommand*\pier[2][north]{the #1 pier of #2}
\def\unused#1{\ifx#1\relax\fi}
\title{Fog and\\ ferries\thanks{We thank the crew for all their help.}}
\begin{document}
\author{Ana Ruiz \and Bo Li}
\maketitle
\begin{abstract}
We count the foggy mornings. % We once counted more.
\end{abstract}
The \boat sails from \pier{Vigo} and \pier[south]{Cangas}~\citep[p.~3]{a,b}.
\section{Results}\label{sec:results}
Fog closed the crossing\footnote{It was thick on each of those days.} on 84\% of
\begin{figure}[t]\centering\includegraphics[width=5cm]{fog.pdf}
\caption{The fog is shown here in grey.}\end{figure}
those mornings, as in \cite{alder}.

\iffalse This was never true of the ferry. \fi
\subsection*{Costs}
\begin{itemize}
\item The radar is \sout{not }worth its price at the caf\'e.
\item[Later] {\em we shall buy} another one for \$5.
\end{itemize}
\begin{table}\caption{The costs are given in this table.}\begin{tabular}{ll}
May & 19 \\ \hline Radar & It pays for itself in four winters.\end{tabular}\end{table}
\begin{verbatim}
\end{document}
cost = 5 % This is code, and it stays here.
\end{verbatim}
\begin{thebibliography}{9}\bibitem{alder} A. Alder. Radar in the winter fog. 2011.
\end{thebibliography}
\end{document}
Notes that follow the end are never printed."""


def read(text):
    return document_from_bytes("paper", text.encode(), ".tex")


def test_a_paper_has_its_title_sections_and_body():
    document = document_from_bytes("-", PAPER.encode())
    assert document.title == "Fog and ferries"
    assert [(each.section, each.text) for each in document.sentences] == [
        ("Abstract", "We count the foggy mornings."),
        ("Main text", "The Heron sails from the north pier of Vigo and the south pier of Cangas."),
        ("Results", "Fog closed the crossing on 84% of those mornings, as in [alder]."),
        ("Costs", "The radar is worth its price at the café."),
        ("Costs", "Later we shall buy another one for $5."),
        ("Costs", "It pays for itself in four winters."),
    ]
    for aside in (
        "It was thick",
        "shown here in grey",
        "% This is code",
        "Ana Ruiz",
        "A. Alder",
        "May | 19",
    ):
        assert aside in document.source
    assert skip_sections(document, ["abstract", "results"]).texts == document.texts[1:2]


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        (r"\SI{5}{\micro\gram\per\litre} for \SIrange{3}{5}{\day}", "5 µg/L for 3–5 d"),
        (r"\textless{}5 at \ang{30}", "<5 at 30°"),
        (r"\replaced{new}{old} \unheardof{3}{5}", "new 3 5"),
        (r"$\hat{y}$", "ŷ"),
        (r"$10^6$ or $10^{-3}$ or 10\textsuperscript{6}", "10⁶ or 10⁻³ or 10⁶"),
        (r"$x^{n+1}$ and $x_i^2$ in H$_2$O", "x^(n+1) and x_i² in H₂O"),
        (r"$\frac{a+b}{2}$ and $e^{x^2}$", "(a+b)/2 and e^(x²)"),
        (r"5\,$\mu$g at $37^\circ$C if $p \leq 0.05$", "5 μg at 37°C if p ≤ 0.05"),
        (r"\begin{equation}\label{e} E = mc^2 \end{equation}", "E = mc²"),
        (r"\ours{} and $\norm{v}$", r"\ours and \norm(v)"),
        (r"\url{https://example.org/a_b%20c} or a\_b", "https://example.org/a_b%20c or a_b"),
    ],
)
def test_formulas_and_symbols_keep_their_meaning(markup, text):
    assert read(f"We have {markup} in the end.").texts == [f"We have {text} in the end."]


def test_only_sources_in_the_documents_folder_are_included(tmp_path, caplog):
    (folder := tmp_path / "paper" / "parts").mkdir(parents=True)
    (tmp_path / "secret.tex").write_text("The secret is out.")
    (folder / "link.tex").symlink_to(tmp_path / "secret.tex")
    (folder / "key.txt").write_text("The key is out.")
    (folder / "intro.tex").write_text(r"The \boat{} is late. \input{main}")
    (folder.parent / "names.sty").write_text(r"\newcommand{\boat}{ferry}")
    names = ["parts/intro", "../secret", f"{tmp_path}/secret.tex", "parts/link", "parts/key.txt"]
    text = r"\usepackage{names}\begin{document}" + "".join(rf"\input{{{name}}}" for name in names)
    (path := folder.parent / "main.tex").write_text(text + r"\end{document}")
    assert read_document(path).texts == ["The ferry is late."]
    assert "left out '../secret'" in caplog.text


def test_standard_input_includes_no_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.tex").write_text("It is private.")
    assert read(r"It is public. \input{a}").texts == ["It is public."]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (r"\def\a{\b\b}\def\b{\a\a}\a", "too large"),
        (r"\def\a#1{#1#1}" + r"\a{" * 40 + "x" + "}" * 40, "too large"),
        ("{" * 5000, "left open"),
        (r"\newcommand{\a}{It never ends.", "no } closes"),
        (r"It is \footnote{open. The rest of the paper follows.", "no } closes"),
    ],
)
def test_endless_macros_and_open_braces_are_refused(text, message, monkeypatch):
    monkeypatch.setattr(macros, "MAX_CHARACTERS", 20_000)
    with pytest.raises(InputError, match=message):
        read(text)
