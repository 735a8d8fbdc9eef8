"""Waiting for a call in a thread."""

import _thread
import threading

import pytest

from bridge.api.waiting import Pending
from tests.support.hosts import PATIENCE


def test_a_ctrl_c_that_does_not_interrupt_the_lock_still_ends_the_wait():
    """`interrupt_main` only sets Python's flag, as does a signal that comes just before the wait."""
    pending = Pending()
    timers = [threading.Timer(0.05, _thread.interrupt_main), threading.Timer(PATIENCE, pending.end)]
    with pytest.raises(KeyboardInterrupt):
        for timer in timers:
            timer.start()
        pending.block()
    for timer in timers:
        timer.cancel()
        if timer.ident:
            timer.join()
    assert not pending.is_over
