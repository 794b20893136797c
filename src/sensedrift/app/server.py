"""The app's HTTP server. It listens on loopback, and accepts only requests from its own page."""

import os
import secrets
import signal
import socket
import threading
import webbrowser
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlencode

import uvicorn
from starlette.applications import Starlette
from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from sensedrift.app.errors import StaleError
from sensedrift.app.study import MAX_UPLOAD_BYTES
from sensedrift.app.workspace import Workspace
from sensedrift.errors import InputError, SensedriftError

MAX_REQUEST_BYTES = 2 << 20
_PACKAGE_DIRECTORY = Path(__file__).parents[1]
_HEADERS = {
    # Vega compiles its expressions and sets inline styles.
    "Content-Security-Policy": "default-src 'self'; script-src 'self' 'unsafe-eval'; "
    "style-src 'self' 'unsafe-inline'; img-src data: blob:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_FORBIDDEN_MESSAGE = (
    "This address isn't that of the running sensedrift: it gets a new one each time it is started. "
    "Open the address that it printed. What you saved is still there."
)
_FORBIDDEN_PAGE = f"""<!doctype html><html lang="en"><meta charset="utf-8"><title>sensedrift</title>
<main style="max-width:36rem;margin:4rem auto;font:1.1rem/1.5 Georgia,serif">
<h1>Open the new address</h1><p>{_FORBIDDEN_MESSAGE}</p></main></html>"""


class Server:
    def __init__(self, workspace: Workspace, port: int = 0) -> None:
        try:
            self.socket = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise InputError(f"Can't listen on port {port}: {error.strerror}.") from error
        self.workspace, self.port = workspace, self.socket.getsockname()[1]
        # Other accounts on this machine can reach the port, but don't know the secret.
        self.secret = secrets.token_urlsafe(16)
        self.url = f"http://127.0.0.1:{self.port}/{self.secret}/"
        routes = [
            Route("/", lambda _: FileResponse(_PACKAGE_DIRECTORY / "app/web/app.html")),
            Route("/vega.js", _handle_vega),
            Route("/api/{action}", self._handle_action, methods=["POST"]),
            Route("/upload", self._handle_upload, methods=["PUT"]),
            Route("/export", self._handle_export),
            *(
                Mount(f"/{p}/web", StaticFiles(directory=_PACKAGE_DIRECTORY / p / "web"))
                for p in ("app", "report")
            ),
        ]
        app = Starlette(
            routes=[Mount(f"/{self.secret}", routes=routes)],
            middleware=[Middleware(BaseHTTPMiddleware, dispatch=self._authorize_request)],
            exception_handlers={SensedriftError: _handle_error, OSError: _handle_error},
        )
        # Requests aren't logged, because their URLs contain the secret.
        options: dict[str, Any] = {"access_log": False, "log_level": "error", "ws": "none"}
        self.uvicorn = uvicorn.Server(uvicorn.Config(app, timeout_graceful_shutdown=2, **options))

    def run(self) -> None:
        """Serve until stopped or interrupted, and then write each run's pending changes."""
        (preload_thread := threading.Thread(target=self._open_first_run)).start()
        try:
            self.uvicorn.run([self.socket])
        finally:
            preload_thread.join()
            self.workspace.close()

    def _open_first_run(self) -> None:
        """Preload the run while the first screen is shown. This also updates a stale report."""
        from sensedrift.app.actions import get_open_run

        # The page reports the error when it asks for the run.
        with suppress(SensedriftError):
            if (
                self.workspace.first
                and (study := self.workspace.get_study(self.workspace.first)).has_run
            ):
                get_open_run(self.workspace, study)

    def _run_action(self, action: str, body: bytes) -> Any:
        # The first screen avoids the slow imports of ``actions``.
        if action == "studies":
            return {
                "studies": self.workspace.list_studies(),
                "folder": os.path.abspath(self.workspace.directory),
                "limit": MAX_UPLOAD_BYTES,
            }
        from sensedrift.app.actions import dispatch_action

        return dispatch_action(self.workspace, action, body)

    def stop(self, *_: object) -> None:
        self.uvicorn.should_exit = True

    async def _authorize_request(
        self, request: Request, call_next: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        host, secret = request.headers.get("host"), request.scope["path"][1:].partition("/")[0]
        if (
            host in [f"{name}:{self.port}" for name in ("127.0.0.1", "localhost")]
            and request.headers.get("origin", f"http://{host}") == f"http://{host}"
            and secrets.compare_digest(secret.encode(), self.secret.encode())
        ):
            response = await call_next(request)
        elif request.method == "GET":
            response = HTMLResponse(_FORBIDDEN_PAGE, 403)
        else:
            response = JSONResponse({"error": _FORBIDDEN_MESSAGE}, 403)
        response.headers.update(_HEADERS)
        return response

    async def _handle_action(self, request: Request) -> Response:
        if not 0 < int(request.headers.get("content-length", 0)) <= MAX_REQUEST_BYTES:
            raise InputError(f"A request has up to {MAX_REQUEST_BYTES >> 20} MB.")
        action, body = request.path_params["action"], await request.body()
        return JSONResponse(await run_in_threadpool(self._run_action, action, body))

    async def _handle_upload(self, request: Request) -> Response:
        parameters, size = request.query_params, request.headers.get("content-length", "")
        if not size.isdecimal():
            raise InputError("An upload must say how long it is.")
        study = self.workspace.get_study(parameters.get("study", ""))
        with (
            suppress(ClientDisconnect),
            study.open_upload(parameters.get("name", ""), int(size), "table" in parameters) as file,
        ):
            async for chunk in request.stream():
                await run_in_threadpool(file.write, chunk)
        return JSONResponse({})

    def _handle_export(self, request: Request) -> Response:
        from sensedrift.app.actions import handle_export

        temporary_directory = TemporaryDirectory()
        path = handle_export(
            self.workspace, request.query_params.get("request", ""), Path(temporary_directory.name)
        )
        return FileResponse(
            path, filename=path.name, background=BackgroundTask(temporary_directory.cleanup)
        )


def _handle_vega(_: Request) -> Response:
    from sensedrift.report.page import read_vega_bundle

    return Response(read_vega_bundle(), media_type="text/javascript")


def _handle_error(_: Request, error: Exception) -> Response:
    if isinstance(error, OSError):
        return JSONResponse({"error": f"That was not saved: {error.strerror or error}."}, 500)
    status = 409 if isinstance(error, StaleError) else 400 if isinstance(error, InputError) else 500
    return JSONResponse({"error": str(error)}, status)


def serve(workspace: Workspace, port: int, browser: bool, judging: bool = False) -> None:
    server, fragment = (
        Server(workspace, port),
        {"study": workspace.first} if workspace.first else {},
    )
    url = (
        server.url
        + f"#{urlencode(fragment | {'view': 'judge'} if judging else fragment)}" * bool(fragment)
    )
    # uvicorn raises its signal again once it has stopped. A closed terminal sends SIGHUP.
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), server.stop)
    print(f"{'Judge at' if judging else 'Open'} {url}")
    print(
        f"Your work is saved as you go, in {os.path.abspath(workspace.location)}. Ctrl-C stops.",
        flush=True,
    )
    if browser:
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
    server.run()
