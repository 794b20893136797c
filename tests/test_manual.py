"""The manual's examples, run as they are written."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import sensedrift

ROOT = Path(__file__).parents[1]
PAGES = [
    page
    for prefix in ("", "docs/", "benchmarks/", "src/**/")
    for page in ROOT.glob(f"{prefix}*.md")
]


def run_examples(page, directory):
    """Run every ``python`` and ``sh`` block in order, skipping installation commands."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    output = ""
    for kind, code in re.findall(
        r"```(python|sh)\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S
    ):
        if kind == "sh":
            code = "\n".join(re.findall(r"\bsensedrift [a-z]+.*", code))
        process = subprocess.run(
            [sys.executable, "-c", code] if kind == "python" else ["bash", "-ec", code],
            cwd=directory, capture_output=True, text=True, env=os.environ | {"PATH": path},
        )  # fmt: skip
        assert process.returncode == 0, f"{code}\n{process.stderr}"
        output += process.stdout
    return output


def load_verdicts(run):
    return sensedrift.load(run).changes.set_index("word")["changed"]


def test_readme_examples_run(tmp_path):
    texts = sensedrift.demo_corpus()
    for name, period in {"old.txt": "17|18", "new.txt": "19|20"}.items():
        period_texts = texts["text"][texts["date"].astype(str).str.match(period)]
        (tmp_path / name).write_text("\n\n".join(period_texts[::4]), "utf-8")
    assert "words changed" in run_examples("README.md", tmp_path)
    demo = load_verdicts(tmp_path / "sensedrift-demo")
    assert len(demo) >= 12 and demo["energy"] and not demo["peace"]
    assert set(load_verdicts(tmp_path / "run").index) == {"plane", "record"}


def test_tutorial_examples_run(tmp_path):
    run_examples("docs/tutorial.md", tmp_path)
    assert load_verdicts(tmp_path / "run").to_dict() == {
        "energy": True,
        "record": True,
        "peace": False,
    }
    assert "fuel and power" in (tmp_path / "energy.tex").read_text("utf-8")
    assert (tmp_path / "energy.pdf").read_bytes().startswith(b"%PDF")


def test_reference_examples_run(tmp_path):
    log_bayes_factor = float(run_examples("docs/reference.md", tmp_path).split()[0])
    assert log_bayes_factor > 0 and (tmp_path / "record.svg").exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_resolve(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
