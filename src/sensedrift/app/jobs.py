"""Run work that needs the encoder in a subprocess, so that it can be stopped.

As ``__main__``, this module is that subprocess. It reads a call from stdin, and writes its progress
to stdout as JSON lines.
"""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import sensedrift
from sensedrift.errors import SensedriftError

MAX_RECENT_WORDS = 200
"""The number of finished words that are kept for display."""


class Job:
    def __init__(
        self,
        function: str,
        arguments: list[str],
        keywords: dict[str, Any],
        on_success: Callable[[], None],
    ) -> None:
        """Call ``sensedrift.<function>`` in a subprocess, and ``on_success`` if it succeeds."""
        self.function, self.state, self.error = function, "running", ""
        self.step: dict[str, Any] = {}
        self.scoring: dict[str, Any] = {}
        self.words: list[dict[str, Any]] = []
        command, pipe = [sys.executable, "-P", "-m", __name__], subprocess.PIPE
        self.process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, text=True, encoding="utf-8"
        )
        assert self.process.stdin
        print(json.dumps([function, arguments, keywords]), file=self.process.stdin, flush=True)
        self.watcher = threading.Thread(target=self._read_events, args=[on_success], daemon=True)
        self.watcher.start()

    def _read_events(self, on_success: Callable[[], None]) -> None:
        with self.process:
            for event in map(json.loads, self.process.stdout or ()):
                if "error" in event:
                    self.error = event["error"]
                elif "word" in event:
                    self.words = [*self.words[1 - MAX_RECENT_WORDS :], event]
                elif event["step"] == "Scoring":
                    self.scoring = event
                else:
                    self.step = event
            exit_code = self.process.wait()
        if not exit_code:
            on_success()
            self.state = "done"
        elif self.state == "running":
            self.error = self.error or f"It ended with code {exit_code}. The terminal may say why."
            self.state = "failed"

    def stop(self) -> None:
        """Terminate the subprocess. Its vectors are cached, so repeating the call resumes it."""
        if self.state == "running":
            self.state = "stopped"
            self.process.terminate()
            self.watcher.join()

    def get_progress(self) -> dict[str, Any]:
        return {
            key: vars(self)[key]
            for key in ("function", "state", "error", "step", "scoring", "words")
        }


def _run_worker() -> None:
    from sensedrift.runtime.progress import use_listener

    function, arguments, keywords = json.loads(sys.stdin.readline())
    # Redirect stdout to stderr, so that library output doesn't corrupt the event stream.
    events = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)

    def emit_event(event: dict[str, Any]) -> None:
        print(json.dumps(event), file=events, flush=True)

    def exit_with_parent() -> None:
        os.read(0, 1)
        os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()
    try:
        with use_listener(emit_event):
            getattr(sensedrift, function)(*arguments, **keywords)
    except SensedriftError as error:
        emit_event({"error": str(error)})
        sys.exit(1)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        _run_worker()
        sys.exit(0)
    sys.exit(1)
