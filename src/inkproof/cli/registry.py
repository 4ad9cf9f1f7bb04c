"""The verbs that read and move the registry's aliases: models, promote and rollback."""

from argparse import Namespace

from inkproof.errors import InputError, some
from inkproof.registry import promotion
from inkproof.registry.overview import overview
from inkproof.registry.store import check_exists, explaining_outage
from inkproof.registry.versions import registered_datasets, registered_name


def models(arguments: Namespace) -> None:
    with explaining_outage():
        print("\n\n".join(overview(name) for name in _names(arguments.dataset)))


def promote(arguments: Namespace) -> None:
    with explaining_outage():
        promotion.promote(_name(arguments.dataset), arguments.version, arguments.force)


def rollback(arguments: Namespace) -> None:
    with explaining_outage():
        promotion.rollback(_name(arguments.dataset))


def _names(dataset: str | None) -> list[str]:
    check_exists()
    known = registered_datasets()
    if not known or dataset not in (None, *known):
        raise InputError(
            f"the registry has no model for {dataset or 'any dataset'}" + f", only {some(known)}" * bool(known)
        )
    return [registered_name(name) for name in known if dataset in (None, name)]


def _name(dataset: str | None) -> str:
    [name, *others] = _names(dataset)
    if others:
        raise InputError(f"name the dataset: the registry has {some(registered_datasets())}")
    return name
