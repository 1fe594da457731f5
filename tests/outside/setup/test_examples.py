"""The manual's shell examples: all must parse, and those that need no person are run."""
import re
import shlex

import pytest

from support.build import SOURCE

PAGES = {page.name: page for page in [SOURCE / "README.md", *(SOURCE / "docs").glob("*.md")]}

# These install easel, take the terminal or never return. Each has tests of its own.
NOT_RUN = re.compile(r"packaging/|tests/|sudo |export PATH|"
                     r"easel( attach| forward| exec -t| *(#|$))")

PROJECT = """
mkdir -p ~/src/api src project api results bin
printf 'all test:\\n\\ttrue\\n' | tee Makefile >~/src/api/Makefile
(cd ~/src/api; git init -qb main; git add .; git -c user.name=a -c user.email=a@b commit -qm one)
printf '#!/bin/sh\\n' >api/check
cat >bin/claude <<'END'
#!/bin/sh
while printf "❯ "; read -r line; do
    printf '\\033]7501;state=working\\033\\\\%s\\n' "$line"
    sleep 5
    printf '\\033]7501;state=done\\033\\\\'
done
END
chmod +x api/check bin/claude
echo text | tee ~/.vimrc notes.md key.txt src/a project/b results/c
vim() { echo note >"$1"; }
"""

# An agent that is given its task on the command line, and commits.
ONE_TURN = """
mkdir -p ~/src/api/bin "$XDG_CONFIG_HOME/easel"
printf '[new]\\nenv = PATH=/workspace/bin:/usr/bin:/bin\\n' >"$XDG_CONFIG_HOME/easel/config"
cat >~/src/api/bin/claude <<'END'
#!/bin/sh
printf '\\033]7501;state=working\\033\\\\'
echo "$1" >fixed; git add fixed; git -c user.name=a -c user.email=a@b commit -qm two
printf '\\033]7501;state=done\\033\\\\'
read -r line
END
chmod +x ~/src/api/bin/claude
trap 'test -s ~/src/api/fixed' EXIT
"""

# What each page takes for granted.
GIVEN = {
    "README.md": ONE_TURN + "easel mount",
    "azure.md": "",
    "commands.md": "",
    "emulator.md": "easel new box --copy . --env PATH=/workspace/bin:/usr/bin:/bin",
    "filesystem.md": "git init -q; git -c user.name=a -c user.email=a@b commit -qm one "
                     "--allow-empty; easel new dev --copy .",
    "link.md": "easel new box --copy .; easel new other",
    "security.md": "",
}


def example_lines(page):
    blocks = re.findall(r"```(sh|console)\n(.*?)```", page.read_text(), re.DOTALL)
    for kind, block in blocks:
        for line in block.replace("\\\n", " ").splitlines():
            if kind == "sh" or line.startswith("$ "):
                yield kind, line.strip().removeprefix("$ ")


def easel_commands(line):
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    commands = [[]]
    for word in lexer:
        if set(word) <= set(lexer.punctuation_chars):
            commands.append([])
        else:
            commands[-1].append(word)
    return [words for words in commands if words[:1] == ["easel"]]


def test_every_command_in_an_example_is_good_usage(world):
    """With settings that are refused, none gets far enough to do anything."""
    world.write_settings("[nonsense]\n")
    commands = [words for page in PAGES.values() for _, line in example_lines(page)
                for words in easel_commands(line)]
    assert len(commands) > 40
    for words in commands:
        done = world.easel(*words[1:], status=None)
        assert done.returncode in (0, 1, 125), (words, done.stderr)


@pytest.mark.parametrize("name", GIVEN)
def test_the_examples_of_a_page_run_in_order(world, request, name):
    if name in ("azure.md", "security.md"):
        world.write_settings(request.getfixturevalue("service").section("azure"))
    lines = [line for kind, line in example_lines(PAGES[name])
             if kind == "sh" and not NOT_RUN.match(line)]
    assert lines
    project = world.home / "project"
    project.mkdir()
    world.run("bash", "-exo", "pipefail", "-c", "\n".join([PROJECT, GIVEN[name], *lines]),
              cwd=project)


def test_the_walkthrough_ends_in_a_merged_branch(world):
    page = PAGES["walkthrough.md"]
    (world.home / ".gitconfig").write_text("[user]\nname = a\nemail = a@b\n")
    script = "\n".join(line for _, line in example_lines(page))
    output = world.run("bash", "-exo", "pipefail", "-c", script, cwd=SOURCE, timeout=120).stdout

    def shape(text):
        return " ".join(re.sub(r"[\d:]*\d", "0", text).split())

    shown = re.findall(r"\n\n```\n(.*?)```", page.read_text(), re.DOTALL)
    assert len(shown) == 2
    for block in shown:
        assert shape(block) in shape(output)
    assert "-Run sh greet.sh\n" in output and "\nHello, easel\n" in output
    merged = world.run("git", "diff", "--numstat", "main~", "main", cwd=world.home / "hello")
    assert merged.stdout == "2\t2\tgreet.sh\n"
    assert not world.mounts()
