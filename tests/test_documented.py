"""The interface that the manual names explains itself."""

import inspect

import pytest

import nnsim

PUBLIC = [each for name in nnsim.__all__ if inspect.isfunction(each := getattr(nnsim, name))]


@pytest.mark.parametrize("function", PUBLIC, ids=lambda each: each.__name__)
def test_each_argument_is_documented(function):
    assert [name for name in inspect.signature(function).parameters if f"`{name}" not in function.__doc__] == []
