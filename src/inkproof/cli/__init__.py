"""The `inkproof` command. A verb's module is imported only when it runs, so that `--help` stays quick."""

import signal
import sys
import traceback
from collections.abc import Sequence

from inkproof import process
from inkproof.cli.arguments import parser
from inkproof.cli.extras import EXTRAS
from inkproof.errors import InputError


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parser().parse_args(argv)
    process.set_up()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))  # so that partial files are removed
    try:
        module, function = arguments.run.split(".")
        return int(getattr(process.load(f"inkproof.cli.{module}"), function)(arguments) or 0)
    except (InputError, OSError) as error:
        print(f"inkproof: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and (extra := EXTRAS.get(str(error.name))):
            print(f"inkproof: this command needs inkproof's `{extra}` extra", file=sys.stderr)
            return 2
        traceback.print_exc()
        return 3
