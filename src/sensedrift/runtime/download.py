"""Download a file with retries. A partial or corrupt file is not kept."""

import time
from pathlib import Path

from sensedrift.errors import SensedriftError

RETRY_DELAYS = (0.5, 2.0)
"""Seconds before each retry of a transient failure."""


def download_file(url: str, path: Path, sha256: str | None = None) -> None:
    import pooch

    pooch.get_logger().setLevel("ERROR")
    for delay in (*RETRY_DELAYS, None):
        try:
            pooch.retrieve(url, sha256, path.name, path.parent)
            return
        except OSError as error:
            status = getattr(getattr(error, "response", None), "status_code", None)
            if delay is None or (status and status < 500 and status not in {408, 429}):
                cause = f"status {status}" if status else type(error).__name__
                raise SensedriftError(f"Can't download {url} ({cause}).") from error
            time.sleep(delay)
        except ValueError as error:
            raise SensedriftError(
                f"{url} doesn't have the expected checksum, so it wasn't kept."
            ) from error
