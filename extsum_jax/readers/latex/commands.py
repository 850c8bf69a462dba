"""What LaTeX's commands and environments mean for a reader of the text."""

import regex
from pylatexenc import latex2text, latexwalker
from pylatexenc.macrospec import EnvironmentSpec, LatexContextDb, MacroSpec


def _table(**names_by_arguments: str) -> dict[str, str]:
    """A key spells the arguments: s is a star, o an optional one, m a mandatory one."""
    marks = str.maketrans("som", "*[{", "_")
    return {
        name: arguments.translate(marks)
        for arguments, names in names_by_arguments.items()
        for name in names.split()
    }


HEADINGS = (
    "part",
    "chapter",
    "section",
    "subsection",
    "subsubsection",
    "paragraph",
    "subparagraph",
)
TITLES = _table(om="title icmltitle")
# Shown, but no candidates.
NOTES = _table(
    som="footnote footnotetext thanks author affiliation affil address institute email date "
    "keywords caption marginpar todo sout st xout deleted subtitle",
    mm="icmlauthor icmlaffiliation epigraph captionof",
)
# Nothing of these is printed as text.
SILENT = _table(
    som="label index vspace hspace includegraphics bibliography bibliographystyle nocite "
    "pagestyle thispagestyle pagenumbering documentclass color phantom hphantom vphantom "
    "graphicspath hypersetup captionsetup cline cmidrule tag addbibresource selectlanguage "
    "bibitem ccsdesc icmltitlerunning icmlkeywords titlerunning authorrunning linespread",
    omm="setlength addtolength setcounter addtocounter rule markboth fontsize newtheorem",
    mmm="addcontentsline definecolor",
    o="footnotemark printbibliography linebreak pagebreak",
    _="maketitle left right big Big bigg Bigg bigl bigr Bigl Bigr biggl biggr limits nolimits "
    "displaystyle textstyle nonumber notag rm bf it cal sf tt protect relax",
)
# These print their last argument.
WRAPPERS = _table(
    som="mbox bm boldsymbol operatorname mathrm mathbf mathit mathsf mathtt mathop textnormal "
    "hl uline added num enquote",
    omm="href textcolor colorbox parbox scalebox rotatebox raisebox foreignlanguage",
    smmm="multicolumn multirow resizebox",
)
CITATIONS = _table(soom="cite citep citealp parencite autocite footcite supercite shortcite")
# These stand for words, so their key stays.
REFERENCES = _table(
    soom="citet Citet citealt citeauthor citeyear textcite newcite",
    sm="ref eqref autoref cref Cref pageref nameref",
)
FRACTIONS = _table(mm="frac dfrac tfrac nicefrac sfrac")
_OTHERS = _table(
    m="textsuperscript textsubscript abstract si unit",
    omm="SI qty numrange replaced",
    ommm="SIrange qtyrange",
    om="ang",
    som=" ".join(HEADINGS),
)

TABLES = regex.compile(r"tabular[xy]?|longtable")
FLOATS = regex.compile(
    r"(?i)\w*(?:figure|table|picture|keywords?|biography\w*)|algorithm\w*|tabbing|video"
    r"|thebibliography|titlepage|acks?|acknowledge?ments?|ccsxml|icmlauthorlist|filecontents"
)
FORMULAS = regex.compile(r"equation|(?:fl)?align(?:at)?|eqnarray|gather|multline|(?:display)?math")
LISTS = frozenset(("itemize", "enumerate", "description", "compactitem", "compactenum"))
_ENVIRONMENTS = _table(
    o="tcolorbox mdframed",
    om="minipage subfigure tabular longtable array multicols thebibliography alignat alignat* "
    "otherlanguage spacing",
    omm="wrapfigure wraptable tabularx",
)

SYMBOLS = latex2text.get_default_latex_context_db()
# siunitx's commonest. Any other is kept by its name.
_UNITS = (
    "nano:n micro:µ milli:m centi:c kilo:k mega:M giga:G gram:g kilogram:kg metre:m meter:m "
    "litre:L liter:L second:s minute:min hour:h day:d mole:mol kelvin:K hertz:Hz volt:V watt:W "
    "joule:J pascal:Pa byte:B percent:% degree:° celsius:°C degreeCelsius:°C per:/ squared:² "
    "cubed:³"
)
UNITS = dict(pair.split(":") for pair in _UNITS.split())


def parsing_context() -> LatexContextDb:
    """pylatexenc's own knowledge of arguments, and ours."""
    context = latexwalker.get_default_latex_context_db()
    macros = TITLES | NOTES | SILENT | WRAPPERS | CITATIONS | REFERENCES | FRACTIONS | _OTHERS
    context.add_context_category(
        "extsum",
        prepend=True,
        macros=[MacroSpec(name, arguments) for name, arguments in macros.items()],
        environments=[
            EnvironmentSpec(name, arguments) for name, arguments in _ENVIRONMENTS.items()
        ],
    )
    return context
