"""These tests interrupt a pause between two reads of a run."""

import signal
import sys
import threading
import time

from tofu_harness.runs.wait_clock import WaitClock


def test_a_signal_at_any_line_of_a_pause_ends_it():
    """Python runs a handler between two steps of the thread that it interrupts, whichever locks that thread holds."""
    clock = WaitClock()

    def interrupt_at_each_line(frame, event, argument):
        clock.interrupt(signal.SIGHUP)
        return interrupt_at_each_line

    def pause():
        sys.settrace(interrupt_at_each_line)
        clock.sleep(3600)
        sys.settrace(None)

    thread = threading.Thread(target=pause, daemon=True)
    thread.start()
    thread.join(timeout=10)
    assert not thread.is_alive()


def test_a_signal_ends_a_pause_that_has_begun():
    clock = WaitClock()
    threading.Timer(0.1, clock.interrupt, [signal.SIGINT]).start()
    started = time.monotonic()
    clock.sleep(60)
    assert 0.05 < time.monotonic() - started < 30
