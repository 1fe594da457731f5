"""Hunts through seeds, and cuts a failing run down to the steps that matter."""
import argparse
import re
import signal
import sys

from outside.model.scenarios import SCENARIOS, STEPS


def failure_of(scenario, steps):
    try:
        scenario.play(steps)
    except (AssertionError, OSError) as error:
        return f"{type(error).__name__}: {error}"
    return None


def up_to_failure(steps, failure):
    found = re.search(r"step (\d+)", failure)
    return steps[:int(found[1]) + 1] if found else steps


def shrink(scenario, steps, failure):
    steps = up_to_failure(steps, failure)
    stride = len(steps) // 2
    while stride:
        start = 0
        while start < len(steps):
            fewer = steps[:start] + steps[start + stride:]
            if again := failure_of(scenario, fewer):
                steps, failure = up_to_failure(fewer, again), again
            else:
                start += stride
        print(f"down to {len(steps)} steps", file=sys.stderr)
        stride = min(stride, len(steps)) // 2
    return steps, failure


def main():
    parser = argparse.ArgumentParser(prog="tests/outside/model/hunt", description=__doc__)
    parser.add_argument("scenarios", nargs="+", choices=SCENARIOS)
    parser.add_argument("--seed", type=int, default=1, help="the first seed")
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--shrink", action="store_true")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    failed = False
    for seed in range(options.seed, options.seed + options.runs):
        for name in options.scenarios:
            steps = SCENARIOS[name].plan(seed, options.steps)
            failure = failure_of(SCENARIOS[name], steps)
            print(f"{name} {seed}: {failure or 'passed'}", flush=True)
            failed |= bool(failure)
            if failure and options.shrink:
                steps, failure = shrink(SCENARIOS[name], steps, failure)
                print(*steps, failure, sep=",\n", flush=True)
    return int(failed)


sys.exit(main())
