"""Blanks out credentials, so that no model reads them and no message can repeat them."""

import re

BLANK = "***"

_NAME = r"(?:pass(?:w(?:or)?d|phrase)?|pwd|secret|token|credentials?|(?:api|access|private|secret|auth|signing|encryption)[_-]?key)"  # noqa: E501
_HINT = re.compile(r"pass|pwd|secret|token|credential|key|://|bearer|basic", re.IGNORECASE)
# Each keeps its group `kept` and blanks the rest of the match.
_NAMED_VALUES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in [
        rf"""(?P<kept>{_NAME}\w{{0,20}}["'\]]{{0,2}}\s*(?::\s*\w+\s*)?(?::=|=>|[:=(,])\s*b?["'`])"""
        r"""[^"'`]{4,}""",
        rf"(?P<kept>^\s*(?:export |env |- )?[\w.-]*{_NAME}(?:=|: +| = (?=\S*\d)))"
        r"[^\s\"'(\[,;]{6,}$",
        r"(?P<kept>://[^\s/:@]*:)[^\s/@]+(?=@)",
        r"(?P<kept>\b(?:bearer|basic) )(?=\S*[\d=])[\w.+/=-]{8,}",
    ]
]
_LONG_RUN = re.compile(r"[A-Za-z0-9+/_=-]{16,}")
_VENDOR_TOKEN = re.compile(
    r"A[KS]IA[A-Z0-9]{12}|AIza|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|[sr]k_(live|test)_"
    r"|\bsk-|\bhf_[A-Za-z0-9]{20}|\bnpm_[A-Za-z0-9]{20}|\bpypi-Ag|\beyJ"
)
_RUNS_OF_ONE_KIND = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+")


def redact(line: str) -> str:
    if _HINT.search(line):
        for pattern in _NAMED_VALUES:
            line = pattern.sub(rf"\g<kept>{BLANK}", line)
    return _LONG_RUN.sub(lambda run: BLANK if _looks_random(run[0]) else run[0], line)


def _looks_random(run: str) -> bool:
    """Names are made of words; keys and hashes switch between cases and digits all the time."""
    if _VENDOR_TOKEN.search(run):
        return True
    longest = max(re.split(r"[/_=+-]", run), key=len)
    pieces = _RUNS_OF_ONE_KIND.findall(longest)
    is_uuid = re.search(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-", run, re.IGNORECASE)
    return bool(is_uuid) or (len(longest) >= 14 and len(longest) < 3 * len(pieces))
