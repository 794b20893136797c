"""Check for optional dependencies, and name the extra that installs one."""

from importlib.util import find_spec

from sensedrift.errors import InputError


def require_extra(module: str, extra: str, purpose: str) -> None:
    if not find_spec(module):
        raise InputError(f'{purpose} needs the extra "{extra}": pip install ".[{extra}]"')
