"""The arguments that several commands share, and what is made of them."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from inkproof import process
from inkproof.errors import InputError, some
from inkproof.workspace.paths import PARAMS

if TYPE_CHECKING:
    from inkproof.imaging.scan import Scan
    from inkproof.settings import Settings
    from inkproof.verifier.verifier import Verifier

Model = Annotated[
    str | None, Option(help="A model folder, or a URI such as models:/inkproof-NAME@champion. Without it, the starter.")
]
MaxFar = Annotated[float, Option(metavar="RATE", help="The share of forgeries that may be called genuine.")]
MaxFrr = Annotated[float, Option(metavar="RATE", help="The share of genuine signatures that may be called forged.")]
# These two are lists so that a repeated option is refused, rather than all but the last ignored.
Box = Annotated[
    list[str] | None, Option(metavar="LEFT,TOP,WIDTH,HEIGHT", help="Where to look, in pixels or fractions.")
]
Page = Annotated[list[int] | None, Option(metavar="N", help="The page of a PDF or TIFF file, from 1.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Source = Annotated[Path, Argument(help="A folder, a zip archive or a manifest.")]
Pattern = Annotated[str | None, Option(help="How the paths are built, such as '{label}/{writer}_*.png'.")]
Out = Annotated[Path, Option(help="Where to write it.")]
RATE = 0.01


def load_verifier(
    model: str | None, max_far: float = RATE, max_frr: float = RATE, cache: Path | None = None
) -> Verifier:
    """Load the verifier in a process that is ours to tune."""
    process.load("inkproof.verifier.verifier")
    from inkproof.allocator import keep_freed_memory
    from inkproof.verifier.verifier import Verifier

    keep_freed_memory()
    return Verifier.load(model, max_far, max_frr, cache)


def scan_of(path: Path, box: list[str] | None, page: list[int] | None) -> Scan:
    """Return an image with the box and page that the options give."""
    from inkproof.imaging import scan

    if max(len(box or ()), len(page or ())) > 1:
        raise BadParameter("give --box and --page once; with no --box, every signature on the page is found")
    return scan.Scan(path, scan.Box.parse(box[0]) if box else None, page[0] if page else None)


def settings_of(dataset: str) -> Settings:
    """Return a dataset's settings from the workspace's params.yaml."""
    params: dict[str, Settings] = process.load("inkproof.settings").load_params(PARAMS)
    if dataset not in params:
        raise InputError(f"{PARAMS} has no dataset {dataset!r}, only {some(params, 20)}")
    return params[dataset]


def require_module(module: str) -> None:
    """Fail at once if an optional module is missing that would otherwise be needed only after much work."""
    if not find_spec(module):
        raise ModuleNotFoundError(name=module)
