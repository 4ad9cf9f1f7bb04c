"""Writer-independent verification of scanned handwritten signatures."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from inkproof.errors import InputError
    from inkproof.imaging.scan import Scan
    from inkproof.verifier.accounts import Account
    from inkproof.verifier.enrolment import Enrolment
    from inkproof.verifier.verdict import Verdict
    from inkproof.verifier.verifier import Verifier

__all__ = ["Account", "Enrolment", "InputError", "Scan", "Verdict", "Verifier"]
_HOMES = {"Account": "verifier.accounts", "InputError": "errors", "Scan": "imaging.scan"}


def __getattr__(name: str) -> Any:
    """Import a public name on first use, since PyTorch takes seconds to load."""
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module(f"inkproof.{_HOMES.get(name, f'verifier.{name.lower()}')}"), name)
