"""Diagnostics and quick fixes for a commit message."""

import re
import textwrap

from lsprotocol import types

from ccrep_core.history.convention import Convention, split_label
from ccrep_core.history.subjects import plain_subject
from ccrep_core.service import Review
from ccrep_core.service.wording import lines_of, percent
from lsp_server.buffers import Buffer

_WRITTEN_BY_GIT = ("Merge ", "Revert ", "Reapply ", "fixup! ", "squash! ", "amend! ")


def style_hints(buffer: Buffer, convention: Convention) -> list[types.Diagnostic]:
    subject = buffer.subject or ""
    if " " not in subject.strip() or subject.startswith(_WRITTEN_BY_GIT):
        return []  # One word is only a beginning.
    return [
        types.Diagnostic(
            buffer.range_of(subject), breach, types.DiagnosticSeverity.Hint, "style", source="ccrep"
        )
        for breach in convention.breaches(plain_subject(subject))
    ]


def risk_note(buffer: Buffer, review: Review) -> types.Diagnostic:
    risk = review.defect_risk
    lines = [f"Defect risk: {risk.band} ({percent(risk.probability)})", *risk.reasons]
    lines += [f"Read first: {spot.path}:{lines_of(spot)}" for spot in risk.hotspots[:1]]
    # VS Code has the status bar for this, so there it stays out of the Problems panel.
    severity = (
        types.DiagnosticSeverity.Hint if buffer.is_box else types.DiagnosticSeverity.Information
    )
    return types.Diagnostic(buffer.range_of(""), "\n".join(lines), severity, "risk", source="ccrep")


def mended(subject: str, convention: Convention, suggested: str) -> str:
    """In the repository's style, with the suggestion's label if it needs one.

    Words that do not fit move to the body, so none is lost.
    """
    start = max(subject.find(plain_subject(subject)[:8]), 0)  # A ticket in front stays there.
    label, summary = split_label(subject[start:])
    if convention.form == "conventional" and convention.form_of(label) != "conventional":
        kind = re.split(r"[(!:]", plain_subject(suggested))[0]
        label = f"{kind}({label.strip('[]: ')}): " if label else f"{kind}: "
    elif convention.form == "area":
        label = label or split_label(plain_subject(suggested))[0]
    styled = subject[:start] + convention.restyle(label + summary)
    lines = textwrap.wrap(
        styled, convention.max_length, break_long_words=False, break_on_hyphens=False
    )
    if not lines:  # It was all label.
        return subject
    return f"{lines[0]}\n\n{' '.join(lines[1:])}" if lines[1:] else styled
