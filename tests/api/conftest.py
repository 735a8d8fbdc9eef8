import threading
from functools import partial
from inspect import iscoroutinefunction

import psutil
import pytest

from tests.api.support import Asyncio, Blocking, Trio


@pytest.fixture(autouse=True)
def nothing_is_left():
    before = set(psutil.Process().children(recursive=True)), set(threading.enumerate())
    yield
    assert set(psutil.Process().children(recursive=True)) <= before[0]
    assert set(threading.enumerate()) <= before[1]


@pytest.fixture(params=[Blocking, Trio, Asyncio], ids=lambda form: form.__name__.lower())
def form(request):
    """Each form of the API."""
    return request.param


@pytest.fixture(params=[Trio, Asyncio], ids=lambda form: form.__name__.lower())
def library(request):
    """Each form that has tasks."""
    return request.param


@pytest.hookimpl(wrapper=True)
def pytest_pyfunc_call(pyfuncitem):
    """An async test is run by its `form` or its `library`."""
    test = pyfuncitem.obj
    if iscoroutinefunction(test):
        runner = pyfuncitem.funcargs.get("form") or pyfuncitem.funcargs["library"]
        pyfuncitem.obj = lambda **fixtures: runner.run(partial(test, **fixtures))
    try:
        return (yield)
    finally:
        pyfuncitem.obj = test
