"""Seeded random use."""
import random

from support.tmux import Tmux
from support.wait import wait_for


def random_output(chance):
    def number():
        return chance.randint(1, 12)

    return "".join(chance.choice([
        "text", "long " * number(), "漢字", "é", "\r\n", "\r\n" * number(), "\033M", "\033[K",
        f"\033[{number()};{number()}H", f"\033[{number()}{chance.choice('LMPST@X')}",
        f"\033[{number()};{number() + 10}r", "\033[r", f"\033[{chance.choice([0, 7, 31, 44])}m",
    ]) for _ in range(chance.randint(1, 25)))


def test_what_is_painted_bit_by_bit_is_what_the_sandbox_has(world, box):
    chance = random.Random(1)
    for step in range(40):
        (box.files / str(step)).write_text(random_output(chance))
    box.start(r"stty -echo; printf ready; for step in 0 1 2 3; do read x;"
              r"for n in $(seq ${step}0 ${step}9); do cat $n; sleep 0.03; done;"
              r"printf '\033[Hend'$step; done; exec cat")
    outer = Tmux(world, "easel attach box:t", columns=60, rows=24)
    outer.wait_for("ready")
    outer.keys("C-b", ":splitw -d -l 3 cat", "Enter")

    def screens():
        return outer.text().split("\n")[:20], (box.term("capture") + "\n" * 19).split("\n")[:19]

    def expect_the_same():
        wait_for(lambda: (both := screens())[0] == both[1] + ["─" * 60], screens)

    for step, (key, mark, back) in enumerate([("z", r"\*Z", ["C-b", "z"]), ("?", "^Keys", ["q"]),
                                              ("[", r"\[0/", ["q"]), ("i", "60x19", [])]):
        outer.keys("Enter")
        outer.wait_for(f"^end{step}")
        expect_the_same()
        outer.keys("C-b", key)
        outer.wait_for(mark)
        outer.keys(*back)
        expect_the_same()


def test_any_keys_and_clicks_leave_a_working_screen(box, attach, settings):
    settings("bind d = none\nbind C-z = none\nbind s = none")
    chance = random.Random(1)
    box.start("seq -s ' https://a.test/漢' 900; exec cat")
    user = attach("box:t")
    user.wait_for("900")
    user.command("move-window -t 50; new-window cat; bind c neww cat; bind % splitw -h cat;"
                 "bind '\"' splitw cat; bind x confirm kill-pane -t 0.0; unbind &; unbind X")
    bound = [*"cc%%%\"\"\"npl01,.o;qz{}! x[[[]wU?~iau\x0f", "\033[A", "\033[1;5C", "\0335", "\0333"]
    plain = [*"hjklwbe0$gGHvVRoynN/?fq3漢\r\033\x07\x12\x7f", "\033[5~", "\033[200~a\nb\033[201~"]
    for step in range(1500):
        kind = chance.random()
        if kind < 0.25:
            user.press(chance.choice(bound))
        elif kind < 0.7:
            user.type(chance.choice(plain))
        elif kind < 0.98:
            user.mouse(chance.choice([0, 0, 32, 32, 64, 65, 2]), chance.randrange(70),
                       chance.randrange(25), chance.choice("MMm"))
        else:
            user.resize(chance.choice([1, 7, 40, 80]), chance.choice([1, 3, 24]))
            seen = len(user.output)
            user.type("\x07\x07\x02r")
            wait_for(lambda: len(user.output) > seen, "a frame")
    user.resize(80, 24)
    user.type("\x07\x07")
    user.command("new-window 'echo still here; cat'")
    user.wait_for("^still here")
    user.command("detach")
    assert user.process.wait(30) == 0
