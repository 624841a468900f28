"""What kind of line this is, by patterns that hold across languages."""

import re

_SHORTEST_CODE = 7  # Braces, `else` and `break;` say nothing on their own.
_SIGNED = {sign: re.compile(rf"\n\{sign}(.{{0,400}})") for sign in "+-"}
_COMMENT = re.compile(
    r"""\s*(//|/\*|\*(\s|/|$)|#(?![\[!]|\s*(include|define|if|el|endif|undef|pragma|import))"""
    r"""|<!--|--\s|;;|\"\"\"|''')"""
)
_IMPORT = re.compile(
    r"(import|using|(pub )?use|require(_relative)?|#\s*include)\b|from \S+ import\b"
    r"""|.{0,80}= require\(|(\w+ )?"[\w./-]+"$"""
)
_DEFINITION = re.compile(
    r"(?:(?:export|default|pub(?:\(\w+\))?|async|public|private|protected|internal|static|final"
    r"|abstract|override|open|data|sealed|suspend|unsafe|const|inline|typedef)\s+){0,5}"
    r"(?:def|fn|fun|func(?:\s*\([^)]*\))?|function\*?|class|struct|enum|interface|trait|type|module"
    r"|#\s*define)\s+(?:self\.)?`?([A-Za-z_$][\w$]*)"
    r"|(?!(?:return|else|new|throw|await|yield|if|for|while|switch|case|assert|with|not|go)\b)"
    r"(?:[A-Za-z_][\w<>\[\],:?]*[\s*&]+){1,6}([A-Za-z_]\w*)\((?:[^;=]*\{|[^;=]*\w[\s*]+\w+[,)])$"
)
_TEST_TITLE = re.compile(
    r"""(it|test|describe|context|specify|t\.Run|TEST\w*)(\.\w+)?[ (]+["'`A-Za-z]"""
    r"""|.{0,30}\b(def|fn|func|fun|void|function) +(`|[Tt]est|should)"""
)


def code_lines(body: str, sign: str) -> list[str]:
    """A hunk's added or removed lines that can hold a fault, without their whitespace."""
    stripped = (line.strip() for line in _SIGNED[sign].findall(body))
    code = (line for line in stripped if not _COMMENT.match(line) and not _IMPORT.match(line))
    return [line for line in map("".join, map(str.split, code)) if len(line) >= _SHORTEST_CODE]


def is_comment(line: str) -> bool:
    return bool(_COMMENT.match(line))


def is_import(stripped: str) -> bool:
    return bool(_IMPORT.match(stripped))


def is_test_title(stripped: str) -> bool:
    return bool(_TEST_TITLE.match(stripped))


def defined_name(stripped: str) -> str | None:
    """The function or type that the line defines."""
    found = _DEFINITION.match(stripped[:200])
    return found and (found[1] or found[2])
