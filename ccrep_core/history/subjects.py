"""What a commit's subject and author say about it."""

import re

TICKET = r"(?!(?:UTF|SHA|ISO|CVE|RFC|PEP|AES|HTTP|TLS|JSR|GHSA)-)[A-Z][A-Z0-9]{1,9}-\d+"

_REFERENCE = r"(?:(?:fix(?:e[sd])?|close[sd]?|resolves?|refs?|see|issue|pr)\b:? ?)?(?:#|gh-)\d+"
_ASIDES = re.compile(
    rf" ?\((?:{_REFERENCE}|(?-i:{TICKET}))(?:,? {_REFERENCE})*\)| ?\[{_REFERENCE}\]"
    rf"|(?:[,.]| -| for| in)? {_REFERENCE}\.?$|^{_REFERENCE}[:,.]?(?: -)? "
    rf"|^(?-i:\[{TICKET}\]|{TICKET})(?::| -)? ?| ?\[(?:ci skip|skip ci)\]",
    re.IGNORECASE,
)
_BOT = re.compile(
    r"\[bot\]|\b(bot|robot|dependabot|renovate|greenkeeper|github[- ]actions?|jenkins|automation)\b"
    r"|bot@",
    re.IGNORECASE,
)
_RELEASE = re.compile(
    r"^(\w+(\(.*\))?: )?((prepare|prep|cut|tag|bump|start|update)\b.{0,20})?"
    r"\b(release[sd]?|version)\b.{0,30}\d+\.\d+|^(\w+(\(.*\))?: )?v?\d+\.\d+\S*( release)?$"
    r"|^(chore(\(.*\))?: )?(release|version packages|bump( the)? version)\.?$|maven-release-plugin",
    re.IGNORECASE,
)
_FIX = re.compile(
    r"\b(fix(e[sd]|ing)?|bugs?|bugfix|hotfix|crash\w*|regression|leaks?|race|deadlock|segfault"
    r"|overflow|panic|npe|revert\w*|prevent\w*|(in)?correct(ly)?|wrong(ly)?|broken"
    r"|properly|hangs?|false (positive|negative)s?)\b",
    re.IGNORECASE,
)
_FIX_IN_BODY = re.compile(
    r"\bfix(e[sd])?\b:? +(\S*#\d|https?://|[0-9a-f]{8}|an? |the )|\b(regression|bug)\b",
    re.IGNORECASE,
)
_FEATURE = re.compile(
    r"\b(add(s|ed)?|implement\w*|introduce\w*|support|new|deprecate\w*|refactor\w*|rename\w*"
    r"|update\w*|upgrade\w*|bump)\b",
    re.IGNORECASE,
)
_HOUSEKEEPING = re.compile(
    r"^(feat|chore|refactor|style|perf|build)\b[(:!]|\b(typos?|spelling|grammar|docs?|docstrings?"
    r"|documentation|javadocs?|comments?|lint\w*|clippy|formatting|whitespace|indentation|style"
    r"|checkstyle|warnings?|tests?|ci|changelog|readme|typing|mypy)\b",
    re.IGNORECASE,
)


def plain_subject(subject: str) -> str:
    """Without pull request numbers, tickets and CI markers: no change can tell what they are."""
    return " ".join(_ASIDES.sub("", subject[:300]).split())


def is_bot(author: str) -> bool:
    return bool(_BOT.search(author))


def is_release(subject: str) -> bool:
    return bool(_RELEASE.search(subject))


def claims_fix(message: str) -> bool:
    """Whether the message says that behaviour was wrong, as opposed to prose or style."""
    subject, _, body = message[:2000].partition("\n")
    # A body says "Fixes #12" for requested features too.
    said = _FIX.search(subject) or (_FIX_IN_BODY.search(body) and not _FEATURE.search(subject))
    return bool(said) and not _HOUSEKEEPING.search(subject)
