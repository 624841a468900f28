"""The options that `train` and `evaluate` share: which rows, and which settings of a design."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar

import click

from ccrep_core.cli.options import clones_option

if TYPE_CHECKING:
    from ccrep_core.tasks.designs.config import Design

Command = TypeVar("Command", bound=Callable[..., None])
Pairs = Sequence[tuple[str, str]]


def _pairs(_context: click.Context, _option: click.Parameter, values: Sequence[str]) -> Pairs:
    if bad := [value for value in values if "=" not in value]:
        raise click.BadParameter(f"{bad[0]!r} is not NAME=VALUE")
    return [(name.strip(), text.strip()) for name, _, text in (v.partition("=") for v in values)]


def design_options(command: Command) -> Command:
    repeated: dict[str, Any] = {"multiple": True, "metavar": "NAME=VALUE", "callback": _pairs}
    for option in [
        clones_option,
        click.option("--rows", type=click.IntRange(1), help="A seeded sample of so many a split."),
        click.option("--where", **repeated, help="Only the rows whose field has this value."),
        click.option("--set", "changes", **repeated, help="Change a setting of the preset."),
        click.option("--backbone", help="A Hugging Face id or a folder, instead of the preset's."),
        click.option("--small", is_flag=True, help="The preset at a size for a few cores."),
    ]:
        command = option(command)
    return command


def design_from(
    start: "str | Design", small: bool, backbone: str | None, changes: Pairs
) -> "Design":
    from ccrep_core.training.designs.presets import changed, preset_design

    design = preset_design(start, small=small) if isinstance(start, str) else start
    values = {name.replace("-", "_"): _value(text) for name, text in changes}
    return changed(design, values | ({"backbone": backbone} if backbone else {}))


def refuse_options(names: Sequence[str], purpose: str) -> None:
    """A usage error if any of these was given."""
    context = click.get_current_context()
    for option in context.command.params:
        is_given = (
            context.get_parameter_source(option.name or "") != click.core.ParameterSource.DEFAULT
        )
        if option.name in names and is_given:
            raise click.UsageError(f"{option.opts[0]} does not go with {purpose}.")


def _value(text: str) -> object:
    with suppress(ValueError):
        return json.loads(text)
    return text
