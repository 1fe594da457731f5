"""What a .tmux.conf brings: options, key tables, formats, and commands that run shell lines."""
import re

import pytest

from support.wait import wait_for

HOSTILE = "$(touch pwned) `touch pwned`; touch pwned '\\\"; #(touch pwned) #[bg=red]#{host}"


@pytest.fixture
def conf(world, settings):
    def write(text, more=""):
        (world.home / ".tmux.conf").write_text(text)
        settings(f"{more}\ntmux_conf = ~/.tmux.conf")
    return write


def test_options_and_bindings(box, attach, conf):
    conf(r"""
set -g prefix C-t   # the settings file wins
set -g base-index 1
setw -g pane-base-index 1
set -g renumber-windows on
set -g status-position top
set -g status-style 'bg=colour4,fg=white'
set -g status-left '#[fg=red,bold]<#S>#[default] #(echo shell-$((6*7))) '
set -g status-left-length 40
set -g status-right "#{?client_prefix,PREFIX,%Y}"
setw -g window-status-current-format '[#I.#P #W]'
set -g pane-border-status bottom
set -g pane-border-format ' pane #P of #{window_panes} '
WORD=typed
bind -n M-w send-keys "$WORD" \; \
    display 'sent #{session_name}'
bind g switch-client -T mine
bind -T mine n {
    new-window -a -n after cat
    display made
}
bind m command-prompt -p name: "new-window -n '%%' cat"
bind -r < swap-window -t -1
if-shell 'test -d /' 'bind y display yes' 'bind y display no'
%if #{==:#{version},0}
bind y display never
%endif
unbind c
""", "prefix = C-b")
    box.record()
    user = attach("box:t")
    user.wait_for(r"\A<main> shell-42 \[1\.1 box:t\] +20\d\d$")
    user.wait_for(r"^── pane 1 of 1 ─+\Z")
    bar = user.emulator().buffer[0]
    assert (bar[0].fg, bar[0].bold, bar[0].bg, bar[8].fg) == ("red", True, "blue", "white")
    user.type("\033w")
    box.expect(b"typed")
    user.wait_for(r"\Asent main")
    user.type("\x02")
    user.wait_for("PREFIX")
    user.type("y")
    user.wait_for(r"\Ayes")
    user.press("c", "mit's; last\r", "1", "gn")
    user.type(" ")
    user.wait_for(r"1:box:t- \[2\.1 after\] 3:it's; last")
    user.press("<")
    user.wait_for(r"\[1\.1 after\] 2:box:t")
    user.command("kill-window")
    user.wait_for(r"\[1\.1 box:t\] 2:it's")


def test_doctor_lists_the_lines_that_are_skipped(world, box, attach, conf):
    (world.home / "more.conf").write_text("\ufeffset -g mouse on\r\nclock-mode\r\n")
    conf("""set -g history-limit 9999999
set -g @plugin 'tmux-plugins/tpm'
bind x run 'tmux kill-server'
bind y display 'not closed
set -g clock-mode-colour red
source-file ~/more.conf
source-file ~/.tmux.conf.missing
bind z display works
run '~/.tmux/plugins/tpm/tpm'
run 'touch ran'
""")
    report = world.run("easel", "doctor", status=None).stdout
    assert "ok    tmux_conf: 5 of 12 lines" in report
    assert re.findall(r"skipped \S*/(\S+:\d+):", report) == [
        *(f".tmux.conf:{line}" for line in (2, 3, 4, 5)), "more.conf:2", ".tmux.conf:7",
        ".tmux.conf:9"]
    assert "bind x run 'tmux kill-server': it calls tmux itself" in report
    assert not (world.home / "ran").exists()
    user = attach("box")
    user.press("z")
    user.wait_for_bar("^works")
    assert (world.home / "ran").exists()
    (world.home / "loop").write_text("source-file loop\n")
    user.command("source-file loop; source-file more.conf")
    user.wait_for_bar("1 line of .*more.conf skipped")


def test_text_from_a_sandbox_is_never_code(world, box, attach, conf):
    conf(r"""
set -g status-right-length 200
set -g status-right '#T|#{E:pane_title}|#(echo ran-#{=1:pane_title})'
bind 1 run 'printf %s #{pane_title} >bare; printf %s "$EASEL_PANE_TITLE" >named'
bind 2 run "printf %s '#T' >single; printf %s \"#T\" >double"
bind 3 run "sh -c 'echo x #T' >inner; sh -c \"echo x #T\" >>inner; pwd >done"
""")
    (box.files / "title").write_text(f"\033]2;{HOSTILE}\a")
    box.start("cat title; exec cat")
    user = attach("box:t", columns=250)
    user.wait_for_bar(re.escape(f"{HOSTILE}|{HOSTILE}|ran-"))
    user.press("1", "2", "3")
    for name in ("bare", "named", "single", "double"):
        path = world.home / name
        wait_for(lambda: path.exists() and path.read_text() == HOSTILE, name)
    done = world.home / "done"
    wait_for(lambda: done.exists() and done.read_text() == f"{world.home}\n", "the last line")
    assert not (world.home / "pwned").exists()


def test_a_title_that_fills_a_prompt_stays_text(world, box, attach, conf):
    conf("""
bind e command-prompt -I '#T' "run-shell 'echo %% >note'"
set -g status-right '#T'
""")
    box.start(r"printf '\033]2;hi;touch pwned\a'; exec cat")
    user = attach("box:t")
    user.wait_for_bar("hi;touch pwned")
    user.press("e")
    user.type("\r")
    note = world.home / "note"
    wait_for(lambda: note.exists() and note.read_text() == "hi_touch pwned\n", "the note")
    assert not (world.home / "pwned").exists()


def test_copy_mode_keys_and_the_text_of_a_pane(world, box, attach, conf):
    conf("""
setw -g mode-keys vi
bind -T copy-mode-vi x send -X select-word
bind -T copy-mode-vi y send -X copy-pipe-and-cancel 'cat >piped'
unbind -T copy-mode-vi q
""")
    box.start(r"stty -echo; seq 100; echo a needle;"
              r"while read x; do printf '\033[1m%s\n' $x; done")
    user = attach("box:t")
    user.wait_for("needle")
    user.press("[")
    assert user.copied("qk$xy") == "needle"

    def expect(name, content):
        path = world.home / name
        wait_for(lambda: path.exists() and path.read_bytes() == content, name)

    expect("piped", b"needle")
    user.command("capture-pane -S - -E 0; save-buffer saved")
    expect("saved", "".join(f"{n}\n" for n in range(1, 81)).encode())
    user.command("pipe-pane -o 'cat >log'")
    user.type("logged\r")
    expect("log", b"\033[1mlogged\r\n")
    user.command("pipe-pane -o 'cat >log'; clear-history; new-window cat; find-window NEEDLE")
    user.wait_for(r"\AWindows\n 0: box:t.*\n\n")
    wait_for(lambda: box.term("capture", "--history").startswith("81\n"), "the cleared history")
    expect("log", b"\033[1mlogged\r\n")


def test_synchronized_panes_leave_the_laptop_out(world, box, attach):
    box.record()
    user = attach("box:t")
    user.command(f"splitw -d -L 'cat >{world.work}/laptop'; splitw -d 'echo up; cat >other'")
    user.wait_for("^up")
    user.command("setw synchronize-panes")
    user.type("both\r")
    box.expect(b"both\r")
    box.expect(b"both\n", "other")
    user.command("setw synchronize-panes off; select-pane -t 2")
    user.type("alone\r")
    path = world.work / "laptop"
    wait_for(lambda: path.exists() and path.read_text(), "the laptop's input")
    assert path.read_text() == "alone\n"


def test_a_popup_runs_in_the_sandbox_over_a_pane_that_scrolls(box, attach):
    box.start("i=0; while :; do echo line$i; i=$((i+1)); sleep 0.02; done")
    user = attach("box:t")
    user.command("display-popup -E -w 30 -h 5 -T Title 'hostname; stty size; read x; echo $x >got'")
    user.wait_for(r"┌ Title ─{21}┐\n.*│box {25}│\n.*│3 28 +│\n")
    user.wait_for("line40")
    user.wait_for(r"\A[^│]*┌ Title ─{21}┐\n(.*│.*│\n){3}.*└─{28}┘[^│]*\Z")
    user.type("answer\r")
    box.expect(b"answer\n")
    wait_for(lambda: "│" not in user.text() and list(box.activities()) == ["t"], user.text)
