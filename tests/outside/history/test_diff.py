"""Patches, for git and for eyes."""
from support.mounted import difference, snapshot
from support.screen import Screen

BEFORE = r"""seq 50 >text; printf 'no newline' >bare; head -c 3000 /dev/urandom >binary
cp binary binary-gone; echo 1 >script; ln -s text link; echo 1 >to-link; ln -s text to-file
echo 1 >to-directory; mkdir to-plain; echo 1 >to-plain/a; : >empty-gone; printf 'a\r\nb\r\n' >crlf
echo 1 >'with space'; echo 1 >'mode only'; echo 1 >emptied; printf '\377\376\n' >latin; seq 9 >moved
"""
CHANGE = r"""sed -i '5d;40s/$/!/' text; printf ' still' >>bare; printf '\0more' >>binary
rm binary-gone empty-gone; printf '\0\1' >binary-new; chmod +x script 'mode only'; echo 2 >>script
ln -sf bare link; ln -sf bare to-link; rm to-file to-directory; echo 1 >to-file; mkdir to-directory
echo 1 >to-directory/a; rm -r to-plain; echo 1 >to-plain; : >empty-new; printf 'c\r\n' >>crlf
echo 2 >'with space'; : >emptied; printf '\375\n' >>latin; mv moved there
for name in 'q"uote' 'back\slash' 'é' 'end ' ' start' "$(printf 'new\nline\t\033\377')" -dash; do
    printf -- '-- a/x\n@@ y\ndiff --git\n' >"./$name"; done; : >'empty new'
"""


def test_git_applies_the_patch_both_ways(world, box):
    box.begin(BEFORE)
    copy = box.copy("copy")
    before = snapshot(copy)
    box.remote(CHANGE)
    done = box.easel("diff", text=False)
    assert done.stderr == b""
    world.run("git", "apply", input=done.stdout, text=False, cwd=copy)
    assert not difference(snapshot(copy), box.tree())
    box.easel("undo")
    assert not difference(box.tree(), before)
    undone = box.easel("diff", box.steps()[0]["id"], text=False).stdout
    world.run("git", "apply", input=undone, text=False, cwd=copy)
    assert not difference(snapshot(copy), before)


def test_git_applies_a_turn_that_has_rewritten_your_lines(world, box):
    box.begin("seq 30 >f").mount()
    copy = box.copy("copy")
    box.act("say working; sed -i s/^1$/agent/ f")
    box.await_text("f", box.text("f"))
    box.sh("sed -i s/^15$/mine/ f")
    box.sync()
    box.act("sed -i s/mine/better/ f; say done")
    done = box.easel("diff")
    world.run("git", "apply", input=done.stdout, cwd=copy)
    assert (copy / "f").read_text() == box.text("f") and "built on: f" in done.stderr


def test_since_sums_everybodys_steps_and_stat_counts(box):
    box.begin("seq 3 >a; echo 1 >b; echo 1 >private")
    box.turn("echo 4 >>a; echo 2 >b; echo 1 >brief")
    box.step("sed -i 1d a; rm brief; mkdir empty; chmod 600 private")
    done = box.easel("diff", "--since", "1h", "--stat")
    assert [line.split() for line in done.stdout.splitlines()] == [
        ["a", "|", "2", "+-"], ["b", "|", "2", "+-"],
        "2 files changed, 2 insertions(+), 2 deletions(-)".split()]
    assert "the mode of private, the directory empty" in done.stderr
    assert box.easel("diff", "--since", "1h", "--", "./a").stdout.endswith("-1\n 2\n 3\n+4\n")
    assert box.easel("diff", "--since", "0").stdout == ""
    box.easel("diff", "1", "--since", "1h", status=2)


def test_at_a_terminal_it_is_coloured_paged_and_only_text(world, box):
    box.begin()
    box.remote(r"""printf 'x\033]0;evil\a\r\n' >"$(printf 'a\033[2J')"; printf '\0' >b""")
    line = "PAGER='cat >paged' easel diff box; easel log box >>paged; echo over"
    with Screen(world, "sh", "-c", line + "; sleep 99") as screen:
        screen.wait_for("over")
    paged = (world.work / "paged").read_text()
    assert "\033[32m+x\\x1b]0;evil\\x07\\x0d\033[m\n" in paged and "Binary content" in paged
    assert "\033[2J" not in paged and "\033]" not in paged
