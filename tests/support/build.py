"""Where the programs under test are."""
import os
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("EASEL_BUILD", SOURCE / "build-tests")).resolve()

SANITIZER_OPTIONS = {
    "ASAN_OPTIONS": "exitcode=99:handle_abort=1:quarantine_size_mb=16",
    "UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1:exitcode=99",
}
