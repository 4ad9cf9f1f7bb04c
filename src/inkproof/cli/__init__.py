"""The `inkproof` command. Each command imports what it needs when it runs, so that `--help` stays quick."""

import signal
import sys
import traceback
from collections.abc import Sequence

import typer

from inkproof import process
from inkproof.cli import measuring, registry, serving, verifying, workspace
from inkproof.errors import Diverged, InputError

EXAMPLES = """
[bold]Examples[/bold]

inkproof verify --reference specimens.png cheque.png

inkproof init signatures && cd signatures && inkproof import bank ~/scans && dvc repro
"""
# The extra that installs each optional module.
EXTRAS = {
    **dict.fromkeys(["dvc", "matplotlib", "mlflow"], "pipeline"),
    **dict.fromkeys(["botocore", "dvc_s3"], "s3"),
    **dict.fromkeys(["fastapi", "prometheus_client", "starlette", "uvicorn"], "serve"),
    **dict.fromkeys(["onnx", "onnxscript"], "onnx"),
}

app = typer.Typer(
    help="Verify scanned handwritten signatures.",
    epilog=EXAMPLES,
    context_settings={"help_option_names": ["-h", "--help"]},
    pretty_exceptions_enable=False,
)
for module in (verifying, serving, measuring, workspace, registry):
    app.add_typer(module.app)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status: 2 for a fault that the user can mend, and 3 for a bug."""
    process.set_up()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))  # so that partial files are removed
    try:
        app(argv, prog_name="inkproof")
    except SystemExit as exit_:
        return int(exit_.code or 0)
    except (InputError, Diverged, OSError) as error:
        print(f"inkproof: {error}", file=sys.stderr)
        return 2
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and (extra := EXTRAS.get(str(error.name))):
            print(f"inkproof: this command needs inkproof's `{extra}` extra", file=sys.stderr)
            return 2
        traceback.print_exc()
        return 3
    return 0
