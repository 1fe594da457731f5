"""tests/bench/run mux [PART...]: prints each figure with its target, and exits with 1 on a miss."""
import signal
import sys
from collections.abc import Callable, Iterable

from . import cost, latency, many, typist
from .figure import Figure

PARTS: dict[str, Callable[[], Iterable[Figure]]] = {
    "echo": latency.echo,
    "typing": typist.typing,
    "interrupt": latency.interrupt,
    "copy": latency.echo_during_copy,
    "reattach": latency.reattach,
    "throughput": cost.throughput,
    "memory": cost.memory,
    "idle": cost.idle,
    "terminals": many.terminals,
}


def main(names: list[str]) -> int:
    if not set(names) <= PARTS.keys():
        print(f"the parts are: {' '.join(PARTS)}", file=sys.stderr)
        return 2
    print("| Work | easel | tmux | mosh | Target | Met |\n|---|---|---|---|---|---|")
    missed = False
    for name in names or PARTS:
        for figure in PARTS[name]():
            print(figure.row(), flush=True)
            missed |= not figure.met
    return int(missed)


signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it cleans up
sys.exit(main(sys.argv[1:]))
