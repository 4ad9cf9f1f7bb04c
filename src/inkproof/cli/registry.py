"""The commands that read and move the registry's aliases: models, promote and rollback."""

from typing import Annotated

from typer import Argument, Option, Typer

from inkproof.errors import InputError, some

app = Typer()
Dataset = Annotated[str | None, Argument(help="It may be left out if the registry has only one.")]
Reason = Annotated[str, Option(help="Why. It is recorded with your user name.")]


@app.command(rich_help_panel="Registry")
def models(
    dataset: Dataset = None, history: Annotated[bool, Option("--history", help="List every decision.")] = False
) -> None:
    """List the registered versions, with their figures and aliases."""
    from inkproof.registry import overview, store

    with store.explaining_outage():
        print("\n\n".join(map(overview.history if history else overview.overview, _names(dataset))))


@app.command(rich_help_panel="Registry", epilog="Example: inkproof promote bank 3 --reason 'passed the backtest'")
def promote(
    dataset: Dataset = None,
    version: Annotated[str | None, Argument(help="The challenger, unless given.")] = None,
    force: Annotated[bool, Option("--force", help="Even if it was refused or rolled back.")] = False,
    reason: Reason = "",
) -> None:
    """Make a held version the champion."""
    from inkproof.registry import promotion, store

    with store.explaining_outage():
        promotion.promote(_name(dataset), version, force, reason)


@app.command(rich_help_panel="Registry")
def rollback(dataset: Dataset = None, reason: Reason = "") -> None:
    """Restore the previous champion."""
    from inkproof.registry import promotion, store

    with store.explaining_outage():
        promotion.rollback(_name(dataset), reason)


def _names(dataset: str | None) -> list[str]:
    from inkproof.registry import store, versions

    store.check_exists()
    known = versions.registered_datasets()
    if not known or dataset not in (None, *known):
        others = f", only {some(known)}" if known else ""
        raise InputError(f"the registry has no model for {dataset or 'any dataset'}{others}")
    return [versions.registered_name(name) for name in known if dataset in (None, name)]


def _name(dataset: str | None) -> str:
    [name, *others] = _names(dataset)
    if others:
        raise InputError(f"name the dataset: the registry has {some([name, *others])}")
    return name
