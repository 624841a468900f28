"""Every design of the two papers by name, at the papers' sizes, and smaller for a few cores."""

from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

import msgspec

from ccrep_core.errors import CcrepError, without_json_path
from ccrep_core.tasks.designs.config import CCRepDesign, Design

Values = Mapping[str, Any]


class Preset(NamedTuple):
    """`small` is what `--small` changes."""

    summary: str
    values: Values
    small: Values = MappingProxyType({})


_SMALL_CCREP = dict(
    frozen=True,
    layers=2,
    width=128,
    feed_forward=256,
    rate=1e-3,
    token_layers=1,
    token_dropout=0.1,
    token_back_dropout=0.1,
    line_layers=1,
    line_dropout=0.1,
    line_back_dropout=0.1,
    merge_dropout=0.1,
    micro_batch=16,
    decay_share=0.5,
)
_SMALL_CLASSIFIER = _SMALL_CCREP | {"head_width": 128, "head_dropout": 0.2, "pooling": "mean"}
_SMALL_GENERATOR = _SMALL_CCREP | dict(
    rate=2e-3,
    epochs=6,
    halve_at=[],
    batch=64,
    micro_batch=32,
    tokens=100,
    diff_tokens=128,
    embedding=128,
    attention=32,
    least_uses=3,
    decoder_width=256,
    validation_rows=200,
    steps=32,
)

_FAMILIES = {
    "messages-lstm": Preset(
        "commit messages by an LSTM decoder with attention",
        dict(
            design="lstm",
            tokens=100,
            lines=32,
            diff_tokens=256,
            decoder_layers=2,
            embedding=512,
            attention=None,
            message_length=32,
            rate=3e-5,
            epochs=300,
            halve_at=[140, 200],
        ),
        _SMALL_GENERATOR | {"decoder_layers": 1},
    ),
    "messages-copy": Preset(
        "commit messages by a Transformer decoder that copies",
        dict(
            design="copy",
            tokens=300,
            lines=32,
            decoder_width=1536,
            decoder_layers=4,
            embedding=768,
            attention=2048,
            message_length=50,
            rate=3e-5,
            epochs=10,
            batch=30,
        ),
        _SMALL_GENERATOR
        | {"decoder_layers": 2, "decoder_width": 192, "heads": 4, "rate": 1.5e-3, "epochs": 4},
    ),
    "patches": Preset(
        "patch correctness",
        dict(
            design="patches",
            tokens=256,
            lines=24,
            rate=1e-5,
            epochs=10,
            line_layers=4,
            line_dropout=0.5,
        ),
        _SMALL_CLASSIFIER | {"epochs": 6, "diff_tokens": 256},
    ),
    "defects": Preset(
        "defect prediction, with a CNN over the message",
        {"design": "defects", "tokens": 384, "lines": 64, "context": 0, "rate": 1e-5, "epochs": 3},
        _SMALL_CLASSIFIER
        | {
            "epochs": 2,
            "tokens": 128,
            "diff_tokens": 256,
            "embedding": 32,
            "filters": 16,
            "message_words": 64,
        },
    ),
}
_MILD_DROPOUT = {
    f"{branch}{part}_dropout": 0.1 for branch in ("token", "line") for part in ("", "_back")
}
_EXCEPTIONS: dict[str, Values] = {
    "messages-lstm-hybrid": _MILD_DROPOUT | {"lines": 24, "merge": "concatenate"},
    "messages-copy-hybrid": _MILD_DROPOUT,
    "patches-line": {"epochs": 20},
    "patches-hybrid": {"epochs": 25, "line_back_dropout": 0.5},
}
_STARRED = {
    "messages-lstm": "token",
    "messages-copy": "token",
    "patches": "hybrid",
    "defects": "line",
}
_ABLATIONS: dict[str, tuple[str, Values]] = {
    "no-query-back": ("without query back", {"variant": "none"}),
    "roberta": ("on RoBERTa, which saw no code", {"backbone": {"name": "FacebookAI/roberta-base"}}),
}
_CODISUM = Preset(
    "commit messages from a change's structure and the words of its names",
    dict(
        design="codisum",
        optimizer="rmsprop",
        rate=1e-3,
        epochs=50,
        batch=100,
        micro_batch=100,
        patience=2,
    ),
    dict(
        layers=1,
        width=96,
        embedding=96,
        sign_embedding=16,
        attention=32,
        optimizer="adam",
        rate=4e-3,
        epochs=6,
        decay_share=0.5,
        batch=64,
        micro_batch=32,
        tokens=128,
        least_uses=3,
        validation_rows=200,
    ),
)
_CODISUM_ABLATIONS: dict[str, tuple[str, Values]] = {
    "no-copying": ("CoDiSum without copying", {"copying": False}),
    "no-semantics": ("CoDiSum without the words of names", {"semantics": "none"}),
    "not-aligned": ("CoDiSum with its two encoders not aligned", {"semantics": "apart"}),
}


def _presets() -> Iterator[tuple[str, Preset]]:
    for family, (summary, values, small) in _FAMILIES.items():
        variants = {
            variant: {**values, "variant": variant, **_EXCEPTIONS.get(f"{family}-{variant}", {})}
            for variant in ("token", "line", "hybrid")
        }
        for variant, own in variants.items():
            yield f"{family}-{variant}", Preset(f"{summary}; {variant} query back", own, small)
        for name, (difference, changes) in _ABLATIONS.items():
            starred = _STARRED[family]
            own = {**variants[starred], **changes}
            yield f"{family}-{name}", Preset(f"{family}-{starred} {difference}", own, small)
    yield "codisum", _CODISUM
    for name, (summary, changes) in _CODISUM_ABLATIONS.items():
        yield f"codisum-{name}", Preset(summary, {**_CODISUM.values, **changes}, _CODISUM.small)
    yield "nngen", Preset("the message of the nearest training diff", {"design": "nngen"})
    yield (
        "messages-retrieval",
        Preset("near diffs' messages, rewritten to fit", {"design": "retrieval"}),
    )
    yield "lapredict", Preset("defect prediction from the lines added", {"design": "lapredict"})


PRESETS = dict(_presets())


def preset_design(name: str, *, small: bool = False) -> Design:
    if name not in PRESETS:
        raise CcrepError(f"there is no preset {name!r}; `ccrep train --list` names them")
    preset = PRESETS[name]
    return _design({**preset.values, **(preset.small if small else {})})


def changed(design: Design, changes: Values) -> Design:
    """A backbone may be given by its name alone."""
    values = msgspec.to_builtins(design)
    if unknown := [name for name in changes if name not in design.__struct_fields__]:
        known = ", ".join(design.__struct_fields__) or "none"
        raise CcrepError(f"this design has no setting `{unknown[0]}`; its settings are: {known}")
    if isinstance(design, CCRepDesign) and isinstance(changes.get("backbone"), str):
        changes = {**changes, "backbone": {"name": changes["backbone"]}}
    return _design({**values, **changes})


def _design(values: Values) -> Design:
    try:
        return msgspec.convert(values, Design, strict=False)
    except msgspec.ValidationError as error:
        raise CcrepError(f"--set: {without_json_path(error)}") from None
