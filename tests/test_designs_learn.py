"""Each preset, tiny, learns a task that needs its mechanism. An ablation of it does not."""

import pytest
from msgspec.structs import replace
from tiny_designs import VERBS, example, nonsense, one_line_dropped, share_right, tiny

from ccrep_core.training.designs.presets import PRESETS

CCREP = [name for name, preset in PRESETS.items() if preset.values.get("variant", "none") != "none"]


def without_message(chance):
    return replace(one_line_dropped(chance), message="")


def the_only_line(chance):
    verb = chance.choice(VERBS)
    return example([f"+{verb}"], f"add {verb}", verb in VERBS[:2])


def told_by_message(chance):
    verb = chance.choice(VERBS)
    return example(["+call"], f"{nonsense(chance)} {verb} the file", verb == "open")


def unseen_word(chance):
    word = nonsense(chance)
    lines = [f" {nonsense(chance)}" for _ in range(2)]
    lines.insert(chance.randrange(3), f"+{word}")
    return example(lines, f"add {word}")


def unseen_token(chance):
    """One token of the tiny backbone's, which is too rare to be in the decoder's vocabulary."""
    kept, added = chance.sample("abcdefghijklmnopqrstuvwxyz", 2)
    return example([f" {kept}", f"+{added}"], f"add {added}")


def unseen_name(chance):
    name = f"{nonsense(chance)}File"
    return example([" open", f"+{name}()"], f"call {name}")


def word_in_a_name(chance):
    """Both names become the same placeholders each time. The message is a word of the added one."""
    kept, added = chance.sample(VERBS, 2)
    lines = [f" {kept}_{nonsense(chance)}", f"+{added}_{nonsense(chance)}"]
    return example(chance.sample(lines, 2), f"{added} the file")


def word_in_the_only_name(chance):
    verb = chance.choice(VERBS)
    return example([f"+{verb}_{nonsense(chance)}"], f"{verb} the file")


def version_bump(chance):
    name, old = chance.choice(VERBS), chance.randrange(10_000)
    return example(
        [f"-{name} = 1.{old}", f"+{name} = 1.{old + 1}"], f"Raise {name} to v1.{old + 1}"
    )


def long_or_short(chance):
    is_long = chance.random() < 0.5
    return example(["+call"] * chance.randrange(*(20, 30) if is_long else (1, 9)), label=is_long)


@pytest.mark.parametrize("preset", CCREP)
def test_ccrep_tells_changes_apart_by_the_changed_line(preset, backbone, tmp_path):
    make = one_line_dropped if preset.startswith("messages") else without_message
    assert (
        share_right(tiny(preset, backbone, epochs=8 if "copy" in preset else 5), make, tmp_path)
        >= 0.9
    )


@pytest.mark.parametrize("preset", [name for name in PRESETS if name.endswith("no-query-back")])
def test_without_query_back_the_diff_is_still_read(preset, backbone, tmp_path):
    changes = {"message_words": 1} if preset.startswith("defects") else {}  # Or it would tell.
    design = tiny(preset, backbone, epochs=6, **changes)
    assert share_right(design, the_only_line, tmp_path) >= 0.9


def test_a_frozen_encoder_learns_from_its_cache(backbone, tmp_path):
    assert share_right(tiny("patches-line", backbone, frozen=True), without_message, tmp_path) == 1


@pytest.mark.parametrize(
    ("preset", "make", "changes", "can"),
    [
        ("defects-line", told_by_message, {}, True),
        ("patches-line", told_by_message, {}, False),
        ("messages-copy-token", unseen_token, {"least_uses": 50, "epochs": 14}, True),
        ("messages-lstm-token", unseen_token, {"least_uses": 50}, False),
        ("messages-copy-token", unseen_name, {"epochs": 4}, True),
        ("codisum", unseen_word, {}, True),
        ("codisum-no-copying", unseen_word, {}, False),
        ("codisum-no-copying", unseen_name, {}, True),
        ("codisum", word_in_a_name, {}, True),
        ("codisum-not-aligned", word_in_a_name, {}, False),
        ("codisum-not-aligned", word_in_the_only_name, {}, True),
        ("codisum-no-semantics", word_in_the_only_name, {}, False),
        ("codisum-no-semantics", one_line_dropped, {}, True),
        ("nngen", the_only_line, {}, True),
        ("nngen", version_bump, {}, False),
        ("messages-retrieval", version_bump, {}, True),
        ("lapredict", long_or_short, {}, True),
    ],
)
def test_a_mechanism_is_what_solves_its_task(preset, make, changes, can, backbone, tmp_path):
    share = share_right(tiny(preset, backbone, **changes), make, tmp_path)
    assert share >= 0.9 if can else share <= 0.8
