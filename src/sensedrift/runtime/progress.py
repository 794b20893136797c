"""Progress bars on standard error."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    TextColumn,
    TimeRemainingColumn,
)

LOG_DELAY_SECONDS = 5
_is_enabled = ContextVar("shown", default=False)
Listener = Callable[[dict[str, Any]], None]
_listener = ContextVar[Listener | None]("listener", default=None)


@contextmanager
def use_listener(callback: Listener) -> Iterator[None]:
    """Send ``callback`` the progress, instead of drawing bars, and each finished word."""
    token = _listener.set(callback)
    try:
        yield
    finally:
        _listener.reset(token)


def get_listener() -> Listener | None:
    return _listener.get() if _is_enabled.get() else None


@contextmanager
def show_progress(is_enabled: bool) -> Iterator[None]:
    token = _is_enabled.set(is_enabled)
    try:
        yield
    finally:
        _is_enabled.reset(token)


@contextmanager
def track_step(name: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances a step. Without a terminal, a slow one logs every 10%."""
    console = Console(stderr=True, highlight=False, markup=False)
    callback = get_listener() if total else None
    is_visible = _is_enabled.get() and total > 0 and not callback
    is_interactive = console.is_terminal or console.is_jupyter
    columns = TextColumn(f"{name:<18}"), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    bar = Progress(*columns, console=console, disable=not (is_visible and is_interactive))
    task, done, start_time = bar.add_task(name, total=total), 0, time.monotonic()

    def advance(amount: int) -> None:
        nonlocal done
        previous, done = done, done + amount
        bar.advance(task, amount)
        if callback:
            callback({"step": name, "done": done, "total": total})
        is_slow = time.monotonic() - start_time > LOG_DELAY_SECONDS
        if (
            is_visible
            and is_slow
            and not is_interactive
            and 10 * done // total > 10 * previous // total
        ):
            console.print(f"{name}: {done:,} of {total:,}")

    advance(0)
    if bar.disable:
        yield advance
    else:
        with bar:
            yield advance
