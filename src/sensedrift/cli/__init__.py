"""The command line interface: argument parsing and terminal output."""

import atexit
import gc
import io
import sys

from sensedrift.cli.commands import app
from sensedrift.errors import InputError, SensedriftError
from sensedrift.runtime.memory import raise_gc_threshold


def main() -> None:
    # Skips the cycle collections at shutdown, which take 0.3 s with pandas and SciPy loaded.
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        with raise_gc_threshold():
            app(prog_name="sensedrift")
    except SensedriftError as error:
        print(f"sensedrift: {' '.join(str(error).split())}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
