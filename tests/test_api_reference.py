"""The public docstrings, and the page that is generated from them."""

import ast
import doctest
import inspect
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

import sensedrift

build_api = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[1] / "docs/build_api.py")))
OBJECTS = build_api.list_public_objects()


def test_the_page_is_current():
    assert build_api.PAGE.read_text("utf-8") == build_api.render_page(), "Run docs/build_api.py"


@pytest.mark.parametrize("name", OBJECTS)
def test_a_docstring_has_every_parameter_and_the_return_value(name):
    obj = OBJECTS[name]
    sections = build_api.parse_sections(obj)
    entries = build_api.parse_arguments(sections.get("Args", ""))
    expected = [parameter.name for parameter in build_api.list_parameters(obj) or ()]
    assert sorted(argument for names, _ in entries for argument in names) == sorted(expected)
    has_value = inspect.isroutine(obj) and inspect.signature(obj).return_annotation is not None
    assert sections[""] and ("Returns" in sections) == has_value


@pytest.mark.parametrize("name", OBJECTS)
def test_an_example_calls_public_functions_with_valid_arguments(name):
    example = build_api.parse_sections(OBJECTS[name])["Example"]
    code = "".join(e.source for e in doctest.DocTestParser().get_examples(example)) or example
    assert name == "Result" or name.rpartition(".")[2] in code
    for node in ast.walk(ast.parse(code)):
        match node:
            case ast.Call(ast.Attribute(ast.Name("sensedrift"), function), arguments, keywords):
                signature = inspect.signature(getattr(sensedrift, function))
                signature.bind(*arguments, **{keyword.arg: keyword for keyword in keywords})
