"""More groups than become periods by default."""

import pandas as pd
import pytest

import sensedrift
from samples import make_texts


def make_regions(count, years=None):
    names = [f"Region {chr(65 + n // 26)}{chr(65 + n % 26)}" for n in range(count)]
    table = pd.DataFrame({"region": names, "text": make_texts("crane", [count])})
    return table if years is None else table.assign(year=years)


@pytest.mark.parametrize("options", [{"groups": True}, {"group_column": "region"}], ids=str)
@pytest.mark.parametrize("years", [None, 1900])
def test_forty_groups_are_read_if_an_option_asks_for_them(options, years):
    counts = sensedrift.inspect(make_regions(40, years), words="crane", lang="en", **options).counts
    assert counts.loc["crane"].tolist() == [1] * 40


@pytest.mark.parametrize(
    ("table", "groups", "advice"),
    [
        (make_regions(40), False, "Give --groups"),
        (make_regions(201), True, "200 groups. Choose some with --where"),
        (make_regions(40, range(1900, 1940)), False, "--split 1900"),
        (make_regions(40, range(1900, 1940)).drop(columns="region"), True, "--split 1900"),
    ],
)
def test_the_error_names_an_option_that_applies(table, groups, advice):
    with pytest.raises(sensedrift.InputError, match=advice):
        sensedrift.inspect(table, words="crane", lang="en", groups=groups)
