"""Expands a LaTeX source's own macros and included files, and drops its comments."""

import logging
from pathlib import Path
from typing import NamedTuple

import regex

from extsum_jax.errors import InputError
from extsum_jax.readers.decoding import decode
from extsum_jax.readers.limits import MAX_CHARACTERS, check_size

logger = logging.getLogger(__name__)

_TOKEN = regex.compile(
    r"""(?sx) \\begin\{(verbatim\*?|Verbatim|lstlisting|minted|comment)\}.*?(?:\\end\{\1\}|\Z)
    | \\verb\*?(\W)[^\n]{0,200}?\2 | \\(?:url|href)\{[^{}\n]{0,2000}\}
    | %[^\n]*(?:\n[ \t]*+(?!\n))? | \\[A-Za-z@]+ | \\. | \#\d | \s+ | [^\\%{}\[\]\#*\s]+ | ."""
)
_DEFINERS = regex.compile(
    r"\\(?:(?:new|renew|provide)command|DeclareRobustCommand|DeclareMathOperator|[gex]?def)"
)
# A document may restyle these, but they still mean what the reader takes them to mean.
_STRUCTURE = regex.compile(
    r"\\(?:(?:sub)*(?:section|paragraph)|chapter|part|title|author|abstract|item|footnote|caption"
    r"|[a-z]*cite[a-z]*|(?:eq)?ref|label|begin|end|input|include|url|href|maketitle|thanks|[^a-zA-Z])"
)
_PROGRAMMING = regex.compile(r"\\(?:if\w*|\w*@.*|csname|expandafter|let|futurelet|[gex]?def)")
_INCLUDERS = {"\\input": ".tex", "\\include": ".tex", "\\subfile": ".tex", "\\usepackage": ".sty"}
_SOURCE_SUFFIXES = (".tex", ".sty", ".bbl", ".ltx", ".tikz")
_NO_CONDITIONALS = ("\\iff", "\\ifthenelse")


class _Macro(NamedTuple):
    body: list[str]
    parameters: int
    default: list[str] | None  # of an optional first parameter


def expand(id: str, text: str, folder: Path | None) -> str:
    """The source as TeX would see it. Only files in `folder`, or below it, are included."""
    return _Expansion(id, folder).run(text)


class _Expansion:
    def __init__(self, id: str, folder: Path | None) -> None:
        self.id, self.folder = id, folder
        self.macros: dict[str, _Macro] = {}
        self.included: set[Path] = set()
        self.ahead: list[str] = []  # the tokens still to read, last first
        self.characters = 0

    def run(self, text: str) -> str:
        self._push(_tokens(text))
        output = []
        while self.ahead:
            token = self.ahead.pop()
            if token[0] != "\\":
                output.append(token)
            elif token in self.macros:
                self._call(self.macros[token])
            elif _DEFINERS.fullmatch(token):
                self._define(token)
            elif token in _INCLUDERS:
                self._include(_INCLUDERS[token])
            elif token in ("\\newenvironment", "\\renewenvironment"):
                self._skip_environment()
            elif token == "\\iffalse":
                self._skip_branch()
            elif (
                token != "\\xspace"
            ):  # a space keeps a command's name from running into a macro's first word
                is_joined = token[-1].isalpha() and self.ahead and self.ahead[-1][0].isalpha()
                output.append(f"{token} " if is_joined else token)
        return "".join(output)

    def _push(self, tokens: list[str]) -> None:
        self.characters += sum(map(len, tokens)) + 1
        check_size(self.id, self.characters, MAX_CHARACTERS, "characters once macros are expanded")
        self.ahead += reversed(tokens)

    def _call(self, macro: _Macro) -> None:
        arguments = []
        if macro.default is not None:
            optional = self._optional()
            arguments.append(macro.default if optional is None else optional)
        while len(arguments) < macro.parameters:
            arguments.append(self._argument())
        values = {f"#{number}": value for number, value in enumerate(arguments, 1)}
        for token in reversed(macro.body):
            self._push(values.get(token, [token]))

    def _define(self, definer: str) -> None:
        self._accept("*")
        name, default = "".join(self._argument()).strip(), None
        if definer.endswith("def"):
            pattern = []
            while self.ahead and self.ahead[-1] != "{":
                pattern.append(self.ahead.pop())
            parameters = sum(token[0] == "#" for token in pattern)
        else:
            count = "".join(self._optional() or []).strip()
            parameters, default = int(count[0]) if count.isdecimal() else 0, self._optional()
        body = self._argument()
        is_plain = name not in body and not any(map(_PROGRAMMING.fullmatch, body))
        if is_plain and not _STRUCTURE.fullmatch(name) and not _DEFINERS.fullmatch(name):
            self.macros[name] = _Macro(body, min(parameters, 9), default)

    def _include(self, suffix: str) -> None:
        self._optional()
        name = "".join(self._argument(whole_word=True)).strip()
        path = self._own_file(name if name.endswith(suffix) else name + suffix, name)
        if path is None and suffix == ".tex":
            logger.warning("%s: left out %r, which is no file in its folder", self.id, name)
        elif path is not None and path not in self.included:
            self.included.add(path)
            check_size(str(path), path.stat().st_size, MAX_CHARACTERS, "bytes")
            try:
                self._push(_tokens(decode(str(path), path.read_bytes()) + " "))
            except OSError as error:
                raise InputError(f"{path}: {error.strerror}. {self.id} includes it.") from error

    def _own_file(self, *names: str) -> Path | None:
        """A source from a stranger must not put the reader's other files in a summary."""
        if self.folder is None:
            return None
        for name in names:
            try:
                path = (self.folder / name).resolve()
                inside = path.is_relative_to(self.folder.resolve())
                if inside and path.suffix in _SOURCE_SUFFIXES and path.is_file():
                    return path
            except (OSError, RuntimeError, ValueError):  # no name that a file could have
                continue
        return None

    def _skip_environment(self) -> None:
        self._accept("*")
        for read in (
            self._argument,
            self._optional,
            self._optional,
            self._argument,
            self._argument,
        ):
            read()

    def _skip_branch(self) -> None:
        depth = 1
        while self.ahead and depth:
            token = self.ahead.pop()
            depth += token.startswith("\\if") and token not in _NO_CONDITIONALS
            depth -= token == "\\fi" or (token == "\\else" and depth == 1)

    def _accept(self, token: str) -> bool:
        """Takes the token if it comes next, after any space."""
        gap = bool(self.ahead) and self.ahead[-1].isspace()
        if found := len(self.ahead) > gap and self.ahead[-1 - gap] == token:
            del self.ahead[-1 - gap :]
        return found

    def _optional(self) -> list[str] | None:
        return self._until("]") if self._accept("[") else None

    def _argument(self, whole_word: bool = False) -> list[str]:
        if self._accept("{"):
            return self._until("}")
        while self.ahead and self.ahead[-1].isspace():
            self.ahead.pop()
        if not self.ahead:
            return []
        token = self.ahead.pop()
        if whole_word or token[0] in "\\#" or len(token) == 1:
            return [token]
        self._push([token[1:]])
        return [token[0]]

    def _until(self, closer: str) -> list[str]:
        tokens: list[str] = []
        depth = 0
        while self.ahead:
            token = self.ahead.pop()
            if token == closer and depth <= 0:
                return tokens
            depth += (token == "{") - (token == "}")
            tokens.append(token)
        opening = " ".join("".join(tokens[:40]).split())[:40]
        raise InputError(f"{self.id}: no {closer} closes {opening!r}. Add it.")


def _tokens(text: str) -> list[str]:
    tokens = (match[0] for match in _TOKEN.finditer(regex.sub(r"\r\n?", "\n", text)))
    return [token for token in tokens if not token.startswith(("%", "\\begin{comment}"))]
