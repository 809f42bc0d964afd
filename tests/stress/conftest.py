"""These tests are quick by default. `make stress` runs them at length, and SEED picks other inputs."""

import os
import random
import signal

import pytest

_HANG_SECONDS = 1200 if os.environ.get("STRESS") else 300


@pytest.fixture
def effort():
    """Gives a function that picks between a quick number of rounds and the number for `make stress`."""
    return lambda quick, full: full if os.environ.get("STRESS") else quick


@pytest.fixture
def chance(request):
    """Gives a source of random numbers that is the same on every run of the test."""
    return random.Random(f"{request.node.name} {os.environ.get('SEED', '')}")


@pytest.fixture(autouse=True)
def no_hang():
    before = signal.signal(signal.SIGALRM, lambda *_: pytest.fail("it hangs"))
    signal.alarm(_HANG_SECONDS)
    yield
    signal.alarm(0)
    signal.signal(signal.SIGALRM, before)
