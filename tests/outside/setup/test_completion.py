"""Completion in real shells."""
import shlex

import pytest

from support.build import SOURCE
from support.screen import Screen

SCRIPTS = shlex.quote(str(SOURCE / "packaging/completions"))
SHELLS = {
    "bash": (["bash", "--norc"], f"source {SCRIPTS}/easel.bash"),
    "zsh": (["zsh", "-f"],
            f"cp {SCRIPTS}/easel.zsh ~/_easel; fpath=(~ $fpath); autoload compinit; compinit -u"),
    "fish": (["fish", "--no-config"], f"source {SCRIPTS}/easel.fish"),
}


@pytest.mark.parametrize("shell", SHELLS)
def test_names_are_completed_as_text_without_a_request(world, service, shell):
    for name in ["workbench", "z$(touch pwned)"]:
        service.host.create(name)
    world.easel("ls")
    service.forget()
    (world.work / "local-file").touch()
    argv, load = SHELLS[shell]
    with Screen(world, *argv, columns=200) as screen:
        screen.type(f"{load}; echo loaded-$HOME\r")
        screen.wait_for("loaded-/")
        for typed, completed in [
                ("susp\twor\t", "suspend workbench"),
                ("mount --sandb\tw\t", "--sandbox workbench"),
                ("term cap\tw\t", "capture workbench:"),
                ("cp loc\tw\t", "local-file workbench:"),
                ("resume z\t", r"resume z\\\$\\\(touch\\ pwned\\\)")]:
            screen.type(f"\x15easel {typed}")
            screen.wait_for(completed)
    assert service.count() == 0 and not (world.work / "pwned").exists()
