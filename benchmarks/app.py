"""How quick the app is in Chromium, and whether being killed loses anything.

``--search`` is a run of the whole vocabulary: sensedrift compare DATA/sotu --split 1900
"""

import json
import random
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median
from urllib.request import urlopen

from playwright.sync_api import sync_playwright

import sensedrift
from common import arguments, processor, table
from sensedrift.corpus.judgment_store import load_word_stores

options = arguments(__doc__, search=Path("search"), kills=50)
TIMES = 5


@contextmanager
def started(folder):
    command = [sys.executable, "-m", "sensedrift", "app", folder, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, process.stdout.readline().split()[-1]
        finally:
            process.kill()


def until(page, action, condition):
    """Seconds from the action, a script, to the frame in which the condition holds."""
    script = f"""async () => {{
        const $ = (selector) => document.querySelector(selector), began = performance.now();
        const set = (id, value, event) => {{
            $(id).value = value;
            $(id).dispatchEvent(new Event(event));
        }};
        {action};
        do await new Promise(requestAnimationFrame); while (!({condition}));
        return (performance.now() - began) / 1000;
    }}"""
    return page.evaluate(script)


def first_screens(page, folders):
    for name, (folder, shown) in folders.items():
        began = time.perf_counter()
        with started(folder) as (_, address):
            page.goto(address)
            page.wait_for_selector(shown)
            yield name, time.perf_counter() - began, ""


def in_a_search(page, run):
    found = {"Opening a word": [], "Filtering its lines": [], "A correction": []}
    with started(run) as (_, address):
        page.goto(address)
        page.wait_for_selector("#ranking a")
        for word in page.locator("#ranking a").all_inner_texts()[:TIMES]:
            steps = (
                (f"location.hash += '&word={word}'", "$('[data-kind=shares] svg') && $('#line-0')"),
                ("set('#line-text', 'zzz', 'input')", "$('.lines').hidden"),
                (
                    "$('.heading button + button').click()",
                    "$('.corrected') && $('[data-kind=shares] svg')",
                ),
            )
            for own, step in zip(found.values(), steps, strict=True):
                own.append(until(page, *step))
            page.go_back()
            page.wait_for_selector("#ranking")
    return ((name, median(own), max(own)) for name, own in found.items())


def many_lines(page, run):
    with started(run) as (_, address):
        page.goto(f"{address}&word=of|in")
        page.select_option("#line-scope", "all")
        page.wait_for_selector(
            "#lines [role=status]:text-matches('\\\\d,\\\\d{3} lines')", timeout=300_000
        )
        name = page.inner_text("#lines [role=status]")
        shown = "$('#lines [role=status]').textContent.endsWith('lines')"
        sorts = [
            until(page, f"set('#line-sort', '{key}', 'change')", shown)
            for key in ("left", "right", "date")
        ]
        scrolls = [
            until(page, f"$('.lines').scrollTop = 30 * {line}", f"$('#line-{line}')")
            for line in random.Random(0).sample(range(50_000), TIMES)
        ]
    yield f"Sorting {name}", median(sorts), max(sorts)
    yield "Scrolling to any of them", median(scrolls), max(scrolls)


def killed(run):
    """What the server confirmed, and how much of that is missing afterwards."""
    rng, names, judgments, lost = random.Random(0), [], [], 0
    for turn in range(options.kills):
        with started(run) as (process, address), suppress(OSError, ValueError):

            def ask(action, address=address, **fields):
                body = json.dumps({"study": run.name, **fields}).encode()
                with urlopen(f"{address.partition('#')[0]}api/{action}", body) as answer:
                    return json.load(answer)

            ask("word", word="energy")
            # Some kills come while it is busy, and some while it writes the tables afterwards.
            busy_until, life = time.monotonic() + rng.uniform(0.2, 0.8), rng.choice([0, 2])
            threading.Timer(life + rng.uniform(0.2, 1), process.kill).start()
            while time.monotonic() < busy_until:
                word, name = ask("word", word="energy"), f"name {len(names)} {turn}"
                version = word["history"]["version"]
                change = {"rename": {word["senses"][0]["id"]: name}}
                ask("correct", word="energy", version=version, change=change)
                names.append(name)
                state = ask("judging", annotator=name)
                if "ticket" in state:
                    ask("judging", annotator=name, do="judge", ticket=state["ticket"], rating=3)
                    judgments.append(name)
            process.wait()
        steps = sensedrift.load(run).corrections.get_steps("energy")
        stored = {
            each.annotator
            for store in load_word_stores(run / "judgments")
            for each in store.judgments
        }
        lost = max(
            lost,
            len(set(names) - {getattr(s, "label", "") for s in steps})
            + len(set(judgments) - stored),
        )
    return options.kills, len(names), len(judgments), lost


with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
    folder = Path(scratch)
    search = shutil.copytree(options.search, folder / "search")
    sensedrift.demo(folder / "demo", words="energy,record", progress=False)
    sensedrift.compare(
        sensedrift.corpus.demo.DATA_DIRECTORY,
        words="of|in",
        split=1900,
        max_uses=10,
        out=folder / "long",
    )
    page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
    screens = {
        "From the command to the first screen": (folder / "empty", "#home"),
        "The same, with the search's findings": (search, "#ranking"),
    }
    rows = [
        *first_screens(page, screens),
        *in_a_search(page, search),
        *many_lines(page, folder / "long"),
    ]
    table(processor(), ["Seconds", "Median", "Longest"], rows)
    table(
        "Killed",
        ["Times", "Corrections confirmed", "Judgments confirmed", "Lost"],
        [killed(folder / "demo")],
    )
