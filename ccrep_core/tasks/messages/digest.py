"""A compact view of a change: its files, and the lines that say most about it."""

import heapq
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby

from ccrep_core.change.align import align_lines
from ccrep_core.change.model import FileChange, Hunk
from ccrep_core.change.words import words
from ccrep_core.tasks.messages.brief import Brief
from ccrep_core.tasks.messages.salience import line_kinds

_MAX_FILES = 7
_MAX_LINE = 130
_FEWEST_LINES = 8
_LEAST_ODDS = 0.03
_KEPT_BESIDE_EDIT = 28
_PIECE = re.compile(r"\d+(?:\.\d+)+|\w+|\s+|.")
_STATUS_LETTERS = {"added": "A", "modified": "M", "deleted": "D", "renamed": "R"}
# How much more or less a line of each kind tells than its words alone suggest.
_WORTH = {"changelog": 2.0, "defined": 1.6, "test title": 1.6, "comment": 1.2, "import": 0.5}
_SIGN_WORTH = {"~": 1.4, "+": 1.0, "-": 0.8, "@": 0.7, "=": 0.25}


@dataclass(frozen=True)
class _Line:
    file: int
    text: str
    words: set[str]
    worth: float


def digest(brief: Brief, salience: Mapping[str, float], characters: int) -> str:
    files = _shown_files(brief.change.files)
    lines = [line for place, file in enumerate(files) for line in _lines(file, place)]
    titles = [_title(file) for file in files]
    chosen = _choose(lines, salience, characters - sum(map(len, titles)) // 2)
    output = []
    for place, title in enumerate(titles):
        output += [title, *(line.text for line in chosen if line.file == place)]
    if brief.files > len(files):
        output.append(f"and {brief.files - len(files)} more files")
    return "\n".join(output)


def _shown_files(files: tuple[FileChange, ...]) -> list[FileChange]:
    """The main file of every role gets in before the third source file does."""
    seen: Counter[int] = Counter()
    ranks = []
    for place, file in enumerate(files):
        ranks.append((seen[file.role] * (2 + file.role) + file.role // 3, place))
        seen[file.role] += 1
    return [files[place] for place in sorted(place for _, place in sorted(ranks)[:_MAX_FILES])]


def _title(file: FileChange) -> str:
    parts = [_STATUS_LETTERS[file.status]]
    if file.old_path:
        parts += [_short_path(file.old_path), "=>"]
    parts.append(_short_path(file.path))
    parts += [f"{sign}{n}" for sign, n in (("+", file.added), ("-", file.removed)) if n]
    if not file.role.is_readable:
        parts.append(f"({file.role.name.lower()})")
    elif file.hunks and all(map(_only_respaces, file.hunks)):
        parts.append("(whitespace only)")
    if file.new_mode:
        parts.append("(link)" if file.new_mode == "120000" else f"(mode {file.new_mode[-3:]})")
    return " ".join(parts)


def _short_path(path: str) -> str:
    parts = " ".join(path.split()).split("/")
    if len(path) > 48 and len(parts) > 4:
        parts = [parts[0], "..", *parts[-2:]]
    return "/".join(parts)[-100:]


def _only_respaces(hunk: Hunk) -> bool:
    old, new = (
        "".join("".join(line[1:].split()) for line in hunk.lines if line[0] == sign)
        for sign in "-+"
    )
    return old == new


def _lines(file: FileChange, place: int) -> Iterator[_Line]:
    seen = set()
    for hunk in file.hunks:
        for sign, text, focus in _hunk_lines(hunk):
            shown = f"{sign} {' '.join(text.split())[:_MAX_LINE]}"
            if shown not in seen and (sign == "~" or any(map(str.isalnum, text))):
                seen.add(shown)
                kinds = line_kinds(text, file.role) if sign in "+-~" else []
                worth = _SIGN_WORTH[sign] * (_WORTH.get(kinds[-1], 1) if kinds else 1)
                yield _Line(place, shown, words(focus[:_MAX_LINE]), worth)


def _hunk_lines(hunk: Hunk) -> Iterator[tuple[str, str, str]]:
    """A sign, the text to show, and the part of it that is news."""
    yield "@", hunk.heading[:60], hunk.heading[:60]
    for is_edit, group in groupby(align_lines([hunk]), key=lambda pair: pair.number > 0):
        pairs = list(group)
        if not is_edit:
            yield from (("=", pair.after or "", pair.after or "") for pair in pairs)
            continue
        # A line on both sides of a block was only indented or shifted.
        unmoved = {pair.before for pair in pairs} & {pair.after for pair in pairs} | {None}
        later = []
        for pair in pairs:
            before, after = ("" if side in unmoved else side or "" for side in pair[:2])
            if edit := _word_edit(before, after):
                later.append(("~", *edit))
            else:
                yield "-", before, before
                later.append(("+", after, after))
        yield from later


def _word_edit(before: str, after: str) -> tuple[str, str] | None:
    """`timeout = [5 => 10]` and the words that differ, if the lines are mostly the same."""
    if not before or not after:
        return None
    old, new = _PIECE.findall(before), _PIECE.findall(after)
    matcher = SequenceMatcher(str.isspace, old, new, False)
    if matcher.quick_ratio() < 0.55:
        return None
    steps = [
        (tag, "".join(old[a:b]), "".join(new[c:d])) for tag, a, b, c, d in matcher.get_opcodes()
    ]
    edits = [(was, now) for tag, was, now in steps if tag != "equal"]
    kept = sum(len(was) for tag, was, _ in steps if tag == "equal")
    if len(edits) > 3 or kept < 0.25 * max(len(before), len(after)):
        return None
    shown = []
    for place, (tag, was, now) in enumerate(steps):
        if tag != "equal":
            shown.append(
                f"[{was} => {now}]" if was and now else f"[+{now}]" if now else f"[-{was}]"
            )
        elif len(was) <= 2 * _KEPT_BESIDE_EDIT:
            shown.append(was)
        else:
            head = was[:_KEPT_BESIDE_EDIT].rsplit(" ", 1)[0] if place else ""
            tail = was[-_KEPT_BESIDE_EDIT:].split(" ", 1)[-1] if place < len(steps) - 1 else ""
            shown.append(f"{head}..{tail}")
    text = "".join(shown)
    return text, " ".join([*(side for edit in edits for side in edit), text])


def _choose(lines: list[_Line], salience: Mapping[str, float], characters: int) -> list[_Line]:
    """Greedily, by the odds of a line's words for its length. A word counts less once shown."""
    shown: Counter[str] = Counter()

    def odds(line: _Line) -> float:
        return sum(salience.get(word, 0) * 0.35 ** shown[word] for word in sorted(line.words))

    def gain(line: _Line) -> float:
        return line.worth * (odds(line) + 0.02) / (len(line.text) + 25) ** 0.7

    # Gains only fall, so a line needs a fresh one only when it comes to the top.
    queue = [(-gain(line), place) for place, line in enumerate(lines)]
    heapq.heapify(queue)
    chosen: list[int] = []
    while queue and characters > 0:
        stale, place = heapq.heappop(queue)
        fresh = -gain(lines[place])
        if fresh > stale:
            heapq.heappush(queue, (fresh, place))
        elif len(chosen) < _FEWEST_LINES or odds(lines[place]) > _LEAST_ODDS:
            chosen.append(place)
            shown.update(lines[place].words)
            characters -= len(lines[place].text) + 1
    return [lines[place] for place in sorted(chosen)]
