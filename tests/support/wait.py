"""Waiting for a condition."""
import time
from collections.abc import Callable
from typing import Any

# A provider's `timeout` for a test that waits for it to pass. Healthy calls must fit into half of
# it, also on a busy machine.
SHORT_TIMEOUT = 4


def wait_for(condition: Callable[[], Any], what: str | Callable[[], str] = "the condition",
             timeout: float = 30) -> Any:
    """Returns the first true value of `condition()`. `what` may be a function."""
    deadline = time.monotonic() + timeout
    pause = 0.005
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout} s for {what() if callable(what) else what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.1)
    return value
