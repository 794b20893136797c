import os
import shutil
import socket
import subprocess
import sys
import threading

import numpy as np
import pytest
from hypothesis import settings
from playwright.sync_api import expect, sync_playwright

import sensedrift
from samples import NEW, OLD, TopicEncoder, write_wug
from sensedrift.app.server import Server
from sensedrift.app.workspace import Workspace

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def shared_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        folder = tmp_path_factory.getbasetemp()
        shared = folder.parent if os.environ.get("PYTEST_XDIST_WORKER") else folder
        patch.setenv("SENSEDRIFT_CACHE", str(shared / "cache"))
        yield


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SENSEDRIFT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def planes():
    """The shipped encoder on real sentences: 'plane' changes, 'river' doesn't."""
    return sensedrift.compare({"old": OLD, "new": NEW}, words="plane,river,zeppelin")


@pytest.fixture
def quick():
    """``compare`` with an encoder that reads the topic off the text, for tests of all else."""
    return lambda *inputs, **options: sensedrift.compare(*inputs, model=TopicEncoder(), **options)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def run(quick):
    """``quick``, on made-up sentences that aren't to be checked for their language."""
    return lambda *inputs, **more: quick(*inputs, lang="en", force_lang=True, **more)


@pytest.fixture
def wug(tmp_path):
    return write_wug(tmp_path / "wug")


@pytest.fixture
def command(tmp_path):
    def run(*arguments, **environment):
        return subprocess.run(
            [sys.executable, "-m", "sensedrift", *map(str, arguments)],
            cwd=tmp_path, capture_output=True, text=True, env=os.environ | environment,
        )  # fmt: skip

    return run


def program(*names):
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} isn't installed")
    return path


@pytest.fixture(scope="session")
def browser():
    path = program("chromium", "chromium-browser", "google-chrome")
    flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=flags)


@pytest.fixture
def firefox(tmp_path):
    """Driven by Marionette, since Playwright needs a build of its own. It saves to ``tmp_path``."""
    from marionette_driver.marionette import Marionette

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    preferences = {"browser.download.folderList": 2, "browser.download.dir": str(tmp_path)}
    options = {"prefs": preferences, "headless": True, "gecko_log": str(tmp_path / "gecko.log")}
    driver = Marionette(port=port, bin=program("firefox-esr", "firefox"), **options)
    driver.start_session({"strictFileInteractability": False})
    driver.timeout.implicit = 200
    yield driver
    profile = driver.instance.profile
    driver.cleanup()
    profile.cleanup()


@pytest.fixture
def new_page(browser):
    """Opens pages. The test fails if a script in one raises an error."""
    pages, errors = [], []

    def open_one():
        pages.append(browser.new_page())
        pages[-1].on("pageerror", errors.append)
        return pages[-1]

    expect.set_options(timeout=30_000)
    yield open_one
    for page in pages:
        page.close()
    assert not errors


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture
def serving():
    """Starts the app on a folder. ``server.close()`` stops it, as the end of the test does."""
    servers = []

    def serve(folder, port=0):
        server = Server(Workspace(folder), port)
        (thread := threading.Thread(target=server.run)).start()
        server.close = lambda: (server.stop(), thread.join())
        server.study = f"{server.url}#study={server.workspace.first}"
        servers.append(server)
        return server

    yield serve
    for server in servers:
        server.close()
