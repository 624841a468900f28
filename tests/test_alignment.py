from hypothesis import given
from hypothesis import strategies as st

from ccrep_core.change.align import align_lines, changed_flags
from ccrep_core.change.model import Hunk


def hunk(*lines):
    return Hunk(1, 1, "", "".join("\n" + line for line in lines))


def test_the_papers_example():
    pairs = align_lines([hunk("-total = 1", "-zzz", "+total = 2", " keep", "+added")])
    assert [pair.number for pair in pairs if pair.before is not None] == [1, 2, 0]
    assert [pair.number for pair in pairs if pair.after is not None] == [1, 0, 4]


def test_an_uneven_block_pairs_from_its_more_similar_end():
    pairs = align_lines([hunk("-zzz", "-total = 1", "+total = 2")])
    assert pairs == [("zzz", None, 1), ("total = 1", "total = 2", 2)]


@given(
    st.lists(st.lists(st.from_regex(r"[ +-][abc]{0,4}", fullmatch=True), max_size=8), max_size=3)
)
def test_line_pairs_keep_both_sides_in_order(bodies):
    pairs = align_lines([hunk(*lines) for lines in bodies])
    for side, other_sign in ((0, "+"), (1, "-")):
        expected = [(x[1:], x[0] != " ") for lines in bodies for x in lines if x[0] != other_sign]
        assert [(p[side], p.number > 0) for p in pairs if p[side] is not None] == expected
    assert all(pair.number in (0, place) for place, pair in enumerate(pairs, 1))


@given(st.lists(st.integers(0, 4)), st.lists(st.integers(0, 4)))
def test_unflagged_tokens_are_common_to_both_sides(before, after):
    kept = [
        [token for token, changed in zip(side, flags, strict=True) if not changed]
        for side, flags in zip((before, after), changed_flags(before, after), strict=True)
    ]
    assert kept[0] == kept[1]
    assert bool(kept[0]) == bool(set(before) & set(after))
