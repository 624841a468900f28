"""Chooses commits whose subjects are worth learning from."""

import random
import re
from collections.abc import Iterator

from msgspec import Struct

from ccrep_core.change.gitdiff import read_commits
from ccrep_core.change.words import tokens, words
from ccrep_core.history.convention import Convention, find_convention, split_label
from ccrep_core.history.entry import Entry
from ccrep_core.history.past import Past
from ccrep_core.history.subjects import is_release, plain_subject
from ccrep_core.history.timeline import Timeline
from ccrep_core.settings import RepositorySettings
from ccrep_core.tasks.messages.brief import Brief, brief_of
from ccrep_core.tasks.messages.grounding import Grounds

_UNINFORMATIVE = re.compile(
    r"^(revert|merge|wip|fixup|squash|oops)\b|https?://|…|\b(review|feedback|previous commit)\b"
    r"|^(\w+: )?((minor|small|more|some|misc|various) )?"
    r"(fix|update|change|tweak|cleanup)(es|s)?\.?$",
    re.IGNORECASE,
)
_WITHOUT_HISTORY = 0.04
_MOST_REPEATS = 3
_LEAST_SUPPORT = 0.4


class MessageRow(Struct, frozen=True):
    repository: str
    sha: str
    subject: str
    brief: Brief
    convention: Convention


def is_supported(row: MessageRow) -> bool:
    """Enough of what follows the verb is in the change. Other subjects teach a model to guess."""
    said = words(split_label(row.subject)[1].partition(" ")[2])
    shown = words(
        "\n".join(
            text
            for file in row.brief.change.files
            for text in [file.path, *(f"{hunk.heading}\n{hunk.body}" for hunk in file.hunks)]
        )
    )
    return len(said & shown) >= _LEAST_SUPPORT * len(said)


def mine_messages(name: str, timeline: Timeline, count: int) -> Iterator[MessageRow]:
    """Up to `count` of the latest usable commits: today's habits are the ones to learn."""
    chance = random.Random(name)
    for commit, change in read_commits(timeline.repository, _usable(timeline), context=3):
        subject = plain_subject(commit.subject)
        if not change.files or Grounds(change).unfounded(subject):
            continue
        # New repositories have no history, and then the default is a plain subject.
        alone = re.match(r"[A-Z][a-z]+(?<!ed)(?<!s) [^:]*\w$", subject)
        hidden = alone and chance.random() < 3 * _WITHOUT_HISTORY
        past = Past([]) if hidden else timeline.past_at(timeline.base_of(commit.sha))
        brief = brief_of(change, commit.author, past)
        yield MessageRow(
            name, commit.sha, subject, brief, find_convention(past, RepositorySettings())
        )
        count -= 1
        if not count:
            return


def _usable(timeline: Timeline) -> list[str]:
    twins: set[tuple[str, bytes]] = set()
    repeats: dict[str, int] = {}
    chosen = []
    for sha in reversed(timeline.shas):  # Oldest first: of cherry-picked twins, the original stays.
        entry = timeline.entries[sha]
        subject = plain_subject(entry.subject)
        if _is_informative(entry, subject) and (subject, entry.places) not in twins:
            twins.add((subject, entry.places))
            shape = re.sub(r"\d+", "0", subject.lower())
            repeats[shape] = repeats.get(shape, 0) + 1
            if repeats[shape] <= _MOST_REPEATS:
                chosen.append(sha)
    return chosen[::-1]


def _is_informative(entry: Entry, subject: str) -> bool:
    return (
        not entry.by_bot
        and entry.added < 5000
        and len(tokens(subject)) >= 2
        and len(subject) <= 90
        and not is_release(subject)
        and not _UNINFORMATIVE.search(subject)
    )
