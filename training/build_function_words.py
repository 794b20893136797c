"""Collect the closed-class words of spaCy's stop lists and number words into the shipped table.

    pip download --no-deps spacy && python training/build_function_words.py spacy-*.whl

The lists are read as data: none of spaCy's code is run.
"""

import argparse
import ast
import json
import re
import tomllib
import zipfile
from fnmatch import fnmatchcase
from pathlib import Path

OUTPUT_DIRECTORY = Path(__file__).parents[1] / "src/sensedrift/data/function_words"
OPEN_CLASS_WORDS = Path(__file__).with_name("open_class_words.toml")


def extract_words(source: bytes, name: str = "") -> set[str]:
    """Return the words in strings assigned to ``name``, or in all assignments if it is empty."""
    assignments = [
        node
        for node in ast.parse(source).body
        if isinstance(node, ast.Assign) and name in ("", ast.unparse(node.targets[0]))
    ]
    strings = [
        node.value
        for assignment in assignments
        for node in ast.walk(assignment)
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    ]
    return {word for text in strings for word in text.split()}


def read_function_words(wheel: zipfile.ZipFile, code: str) -> list[str]:
    words = extract_words(wheel.read(f"spacy/lang/{code}/stop_words.py"))
    if (numbers := f"spacy/lang/{code}/lex_attrs.py") in wheel.namelist():
        # Short number words are often homographs: "neuf", "yüz", "năm".
        words |= {w for w in extract_words(wheel.read(numbers), "_num_words") if len(w) > 4}
    patterns = tomllib.loads(OPEN_CLASS_WORDS.read_text("utf-8")).get(code, "").split()
    words = {word for word in words if not any(fnmatchcase(word, each) for each in patterns)}
    # The tokenizer splits at an apostrophe, so "we'll" has the token "ll".
    return sorted(words | {word.strip("'’") or word for word in words})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path)
    with zipfile.ZipFile(parser.parse_args().wheel) as wheel:
        lists = {
            match[1]: read_function_words(wheel, match[1])
            for name in sorted(wheel.namelist())
            if (match := re.fullmatch(r"spacy/lang/(\w+)/stop_words.py", name))
        }
        licence = next(
            name for name in wheel.namelist() if re.search(r"dist-info.*/LICENSE$", name)
        )
        OUTPUT_DIRECTORY.mkdir(exist_ok=True)
        (OUTPUT_DIRECTORY / "LICENSE-spaCy").write_bytes(wheel.read(licence))
    (OUTPUT_DIRECTORY / "function_words.json").write_text(
        json.dumps(lists, ensure_ascii=False), "utf-8"
    )
    print(len(lists), "languages")


if __name__ == "__main__":
    main()
