"""Predictive echo: the same keys through easel and through mosh, judged by what the user sees."""
import contextlib
import os
import random
import re
import select
import time
from collections.abc import Iterator

from support.local_host import LocalHost
from support.screen import Replay
from support.shaper import Shaper
from support.world import World

from . import texts
from .figure import Figure
from .peers import COLUMNS, PROMPT, ROWS, SHELL, Tty

ROUND_TRIP_MS, KEY_SECONDS, AT_ONCE_SECONDS = 80, 1 / 8, 0.005
LINES, BACKSPACE, KILL_LINE = 5, "\177", "\025"
ZSH = f"""PS1='{PROMPT} '; print -s 'the error of the buffer'; print -s 'and a static result'
source /usr/share/zsh-autosuggestions/zsh-autosuggestions.zsh"""
PROGRAMS = {
    "bash": SHELL,
    "zsh with suggestions": ["sh", "-c", 'echo "$0" >.zshrc; ZDOTDIR=. exec zsh -d', ZSH],
    "vim's insert mode": ["vim", "-u", "DEFAULTS", "-n", "+startinsert"],
}


def _keys() -> Iterator[str]:
    """Lines of about 50 letters with some typing errors. A control key ends each."""
    rng = random.Random(1)
    for start in ["the err", "and a", *texts.WORDS][:LINES]:
        for letter in " ".join([start, *rng.choices(texts.WORDS, k=10)]):
            yield from [rng.choice("qzv"), BACKSPACE, letter] if rng.random() < 0.05 else letter
        yield KILL_LINE


def _read_until(tty: Tty, deadline: float) -> bytes:
    output = b""
    while select.select([tty.master], [], [], max(deadline - time.monotonic(), 0))[0]:
        output += os.read(tty.master, 1 << 16)
    return output


def _type(tty: Tty) -> tuple[float, float, float]:
    """The percentages of keys shown at once, shown before an echo could be, and shown wrongly."""
    replay = Replay(COLUMNS, ROWS)
    replay.feed(_read_until(tty, time.monotonic() + 5))
    log = []
    for key in _keys():
        start = time.monotonic()
        os.write(tty.master, key.encode())
        ends = AT_ONCE_SECONDS, ROUND_TRIP_MS / 2000, 1 if key == KILL_LINE else KEY_SECONDS
        log.append((key, [_read_until(tty, start + end) for end in ends]))
    typed, count, at_once, early, wrong = "", 0, 0, 0, 0
    for key, outputs in log:
        typed = "" if key == KILL_LINE else typed[:-1] if key == BACKSPACE else typed + key
        before = replay.before_cursor()
        first, second, _ = [replay.feed(output).before_cursor() for output in outputs]
        if key != KILL_LINE:
            count += 1
            at_once += first.endswith(typed)
            early += second.endswith(typed)
            # A late echo of the keys before it is no wrong guess.
            wrong += second != before and not any(
                second.endswith(text) for text in (typed, typed[:-1], before[-len(typed):]))
    return 100 * at_once / count, 100 * early / count, 100 * wrong / count


def compare(world: World, host: LocalHost, target: str, title: str) -> Iterator[Figure]:
    """mosh has no way into a sandbox, so at its far end is a bare screen that does not predict."""
    results = {}
    host.start()
    with Shaper(ROUND_TRIP_MS) as link:
        world.write_settings(host.section("work", port=link.tcp(host.port)))
        with contextlib.closing(Tty(world, "easel", "attach", target)) as tty:
            results["easel"] = _type(tty)
        world.write_settings(host.section("work") + "[mux]\npredict = off\n")
        greeting = world.run("mosh-server", "new", "-i", "127.0.0.1", "-c", "256", "--",
                             "easel", "attach", target, "--bare").stdout
        port, key = re.findall(r"MOSH CONNECT (\d+) (\S+)", greeting)[0]
        with contextlib.closing(Tty(world, "mosh-client", "127.0.0.1", str(link.udp(int(port))),
                                    env={"MOSH_KEY": key,
                                         "MOSH_PREDICTION_DISPLAY": "always"})) as tty:
            results["mosh"] = _type(tty)
    at_once, early, wrong = ({name: result[i] for name, result in results.items()}
                             for i in range(3))
    yield Figure(f"{title}: keys shown within 5 ms, %", at_once, "90", at_once["easel"] >= 90)
    yield Figure(f"{title}: within 40 ms, %", early, "90", early["easel"] >= 90)
    yield Figure(f"{title}: shown wrongly, %", wrong, "under 1", wrong["easel"] < 1)


def typing() -> Iterator[Figure]:
    for title, command in PROGRAMS.items():
        with contextlib.closing(World()) as world:
            host = LocalHost([world.build / "easel-local"], world.env)
            host.create("box")
            world.write_settings(host.section("work"))
            world.easel("term", "new", "box:t", "--", *command)
            yield from compare(world, host, "box:t", title)
