from dataclasses import asdict
from inspect import Parameter, signature

import pytest

import sensedrift
from samples import make_texts
from sensedrift.cli import commands, run_commands
from sensedrift.methods.registry import METHOD_REGISTRY
from sensedrift.settings import METHODS, Settings

RUN_COMMAND_NAMES = [info.callback.__name__ for info in run_commands.app.registered_commands]


def get_defaults(function):
    return {name: parameter.default for name, parameter in signature(function).parameters.items()}


@pytest.mark.parametrize(
    "name", ["compare", "index", "inspect", "judgments", "demo", *RUN_COMMAND_NAMES]
)
def test_each_option_of_a_command_is_an_explicit_keyword(name):
    command = getattr(run_commands if name in RUN_COMMAND_NAMES else commands, name)
    parameters = signature(getattr(sensedrift, name)).parameters
    assert Parameter.VAR_KEYWORD not in {parameter.kind for parameter in parameters.values()}
    assert set(get_defaults(command)) - {"quiet"} <= set(parameters)


def test_compare_takes_every_setting_with_its_default():
    keywords = get_defaults(sensedrift.compare)
    assert set(asdict(Settings())) <= set(keywords)
    assert Settings.from_arguments(keywords) == Settings()


def test_settings_list_the_registered_methods():
    assert tuple(METHOD_REGISTRY) == METHODS


def test_a_run_opens_where_its_dictionary_is_missing(quick, tmp_path):
    dictionary = tmp_path / "d.tsv"
    dictionary.write_text("word\tgloss\ncrane\ta bird of the meadow\n")
    texts = make_texts("crane", [9])
    quick(texts, texts, words="crane", dictionary=dictionary, out=tmp_path / "run")
    dictionary.unlink()
    assert "crane" in sensedrift.load(tmp_path / "run").rethreshold(0.5).report()
