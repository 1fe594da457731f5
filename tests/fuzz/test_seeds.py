"""Replays every fuzz target's seeds under the sanitizers."""
import os
import subprocess
from pathlib import Path

import pytest

from support.build import BUILD, SANITIZER_OPTIONS

HERE = Path(__file__).parent
TARGETS = sorted(source.stem for source in HERE.glob("*.c") if source.stem != "replay")


@pytest.mark.parametrize("target", TARGETS)
def test_seeds(target):
    seeds = sorted((HERE / "seeds" / target).iterdir())
    assert seeds
    subprocess.run([BUILD / "tests/fuzz" / target, *seeds], check=True,
                   env={**os.environ, **SANITIZER_OPTIONS})
