"""Move the `champion` alias safely, although MLflow's aliases have no compare-and-set.

Its one atomic act is creating a name. So moves are numbered, and a mover first claims the next number by creating a
placeholder model whose tags describe the whole move. Only one can, and anyone who finds a claim completes it. Thus a
killed mover leaves the old champion or the new one, and there is no lock to go stale.

On a server with authentication anyone may create a name. So a claim counts only if the model itself vouches for it in
a tag, which takes the right to change that model.
"""

from typing import NamedTuple

from pydantic import BaseModel

from inkproof.files import digest
from inkproof.registry.store import client, unless

CHAMPION = "champion"
_MOVE_TAG = "inkproof.champion."  # on the registered model; then a move's number, with the version that it chose


class ChampionState(NamedTuple):
    """A registered model's champion, and the history of its moves."""

    name: str
    champion: str | None
    history: list[str]  # the version that each move chose
    tags: dict[str, str]


class Move(BaseModel):
    """A change of champion, with the tags that record it."""

    before: str | None
    after: str
    tags: dict[str, dict[str, str]]  # by version; they are set first, so a champion never lacks its record

    @property
    def voucher(self) -> str:
        """The tag by which the registered model confirms that this move is a rightful one."""
        return f"inkproof.claim.{digest(self.model_dump())[:32]}"


def champion_state(name: str) -> ChampionState:
    """Read a registered model's champion, after completing any move that is under way."""
    while True:
        now = _read(name)
        with unless("RESOURCE_DOES_NOT_EXIST"):
            claim = client().get_registered_model(_claim(now))
            _complete(now, Move.model_validate_json(claim.tags["move"]))
            continue
        return now


def move(seen: ChampionState, after: str, tags: dict[str, dict[str, str]]) -> bool:
    """Make `after` the champion, unless anything has moved since `seen`."""
    wanted = Move(before=seen.champion, after=after, tags=tags)
    client().set_registered_model_tag(seen.name, wanted.voucher, _claim(seen))
    with unless("RESOURCE_ALREADY_EXISTS"):
        client().create_registered_model(_claim(seen), {"move": wanted.model_dump_json()}, "A promotion under way.")
        _complete(seen, wanted)
        return _read(seen.name).history[len(seen.history) :][:1] == [after]
    client().delete_registered_model_tag(seen.name, wanted.voucher)
    return False


def _complete(seen: ChampionState, move: Move) -> None:
    name, now = seen.name, _read(seen.name)
    is_vouched_for = now.tags.get(move.voucher) == _claim(seen)
    if is_vouched_for and now.history == seen.history and now.champion in (move.before, move.after):
        with unless("RESOURCE_DOES_NOT_EXIST"):  # someone has deleted the version
            for version, tags in move.tags.items():
                for key, value in tags.items():
                    client().set_model_version_tag(name, version, key, value)
            client().set_registered_model_alias(name, CHAMPION, move.after)
            client().set_registered_model_tag(name, f"{_MOVE_TAG}{len(seen.history) + 1:04d}", move.after)
            # Had we stalled while others finished this move and made another, we would just have undone theirs.
            while (now := _read(name)).champion != now.history[-1]:
                client().set_registered_model_alias(name, CHAMPION, now.history[-1])
    with unless("RESOURCE_DOES_NOT_EXIST"):
        client().delete_registered_model(_claim(seen))
    client().delete_registered_model_tag(name, move.voucher)


def _read(name: str) -> ChampionState:
    model = client().get_registered_model(name)
    champion = model.aliases.get(CHAMPION)
    history = [version for key, version in sorted(model.tags.items()) if key.startswith(_MOVE_TAG)]
    return ChampionState(name, champion and str(champion), history, model.tags)


def _claim(seen: ChampionState) -> str:
    return f"{seen.name}--move-{len(seen.history) + 1}"  # no dataset's name has two hyphens in a row
