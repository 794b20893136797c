"""The size of a run's report, and how soon it can be used in Chromium.

python benchmarks/report.py RUN
"""

import shutil
import sys
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from common import table

path = Path(sys.argv[1], "report.html").resolve()
with sync_playwright() as playwright:
    page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
    began = time.perf_counter()
    page.goto(path.as_uri())
    page.wait_for_selector("body[data-ready]")
    title, ready = page.inner_text("h1"), time.perf_counter()
    page.click("#ranking tbody a")
    page.wait_for_selector("[data-kind=shares] svg")
    row = [path.stat().st_size / 1e6, ready - began, time.perf_counter() - ready]
table(title, ["MB", "Seconds until usable", "Seconds to open the first word"], [row])
