"""Helpers shared by the browser tests."""

import shutil
import threading
from contextlib import contextmanager

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from sensedrift.app.server import Server
from sensedrift.app.workspace import Workspace


def assert_accessible(page):
    """Assert that axe-core finds no serious or critical violation."""
    violations = Axe().run(page).response["violations"]
    serious = [
        violation for violation in violations if violation["impact"] in ("serious", "critical")
    ]
    assert not serious, [
        (violation["id"], violation["nodes"][0]["html"][:200]) for violation in serious
    ]


def download_file(page, selector):
    with page.expect_download() as download:
        page.click(selector)
    return download.value.path().read_bytes()


@contextmanager
def serve_directory(directory):
    server = Server(Workspace(directory))
    (thread := threading.Thread(target=server.run)).start()
    try:
        yield server
    finally:
        server.stop()
        thread.join()


def copy_run(run_directory, server):
    """Copy a run into the server's workspace, under a new name."""
    name = f"run{len(server.workspace.list_directories())}"
    return shutil.copytree(run_directory, server.workspace.directory / name)


def wait_for_save(page):
    expect(page.locator(".bar [role=status]")).to_contain_text("Saved.")
