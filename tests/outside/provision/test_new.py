"""What `easel new` puts into a sandbox."""
import json

import pytest

from support.internet import Internet

STATE = """git status --porcelain --branch; git diff; git diff --cached; git log --oneline
    git for-each-ref refs/heads refs/tags refs/remotes; git ls-files -s"""
NO_CANARY = """! grep -r CANARY . ~/.gitconfig && ! git cat-file --batch-all-objects --batch |
    grep CANARY"""


@pytest.mark.parametrize("guest", ["auto", "off"])
def test_a_clone_has_the_work_as_it_is_and_nothing_private(world, sh, inside, repository, guest):
    world.write_settings(f"[provider local]\nguest = {guest}\n")
    before = sh(STATE, cwd=repository)
    world.easel("new", "box", "--clone", ".", "--egress", "deny", cwd=repository / "src")
    assert inside(STATE) == before == sh(STATE, cwd=repository)
    assert inside(f"{NO_CANARY}; git fsck; git remote | xargs -n1 git remote get-url") == (
        "https://example.com/r.git\nssh://git@example.com/r.git\n")
    assert inside("git commit -qam three; git log -1 --format='%an %ae'") == (
        'A "quoted" name me@example.com\n')
    assert [*(world.cache / "easel/scratch").iterdir()] == []


def test_a_worktree_becomes_a_repository_of_its_own(world, sh, inside, repository):
    sh("""git init -q part; cd part; echo part >file; git add .; git commit -qm part; cd ../repo
        git worktree add -q ../tree other; cd ../tree; git submodule -q add "$PWD/../part" part
        echo more >>part/file; echo more >>kept; echo ignored >.env""")
    state = f"{STATE}; cd part; git status --porcelain; git log --oneline"
    for name, option in [("box", "--clone"), ("copy", "--copy")]:
        world.easel("new", name, option, "tree", "--egress", "deny")
        assert inside(state, name) == sh(state, cwd=world.work / "tree")
    assert inside("test ! -e .env") + inside("cat .env", "copy") == "ignored\n"


def test_another_branch_an_empty_repository_and_what_is_refused(world, sh, inside, repository):
    done = world.easel("new", "box", "--clone", repository, "--branch", "other", "--egress", "deny")
    assert "uncommitted work" in done.stderr
    assert inside("git status --porcelain --branch; cat deleted") == "## other\ndeleted\n"
    sh("git init -q empty; echo text >empty/file; mkdir plain")
    world.easel("new", "empty", "--clone", "empty", "--egress", "deny")
    assert inside("git status --porcelain", "empty") == "?? file\n"
    for status, reason, *options in [
        (1, "no branch or tag 'typo'", "--clone", repository, "--branch", "typo"),
        (1, "no branch's name", "--clone", repository, "--branch=--detach"),
        (1, "--copy takes any", "--clone", "plain"),
        (2, "neither a directory", "--clone", "missing"),
        (2, "not both", "--clone", repository, "--copy", repository),
        (2, "goes with --clone", "--branch", "other"),
    ]:
        said = world.easel("new", "third", *options, status=status).stderr
        assert reason in said and said.count("\n") == 1
    assert len(world.easel_json("ls")) == 2


def test_an_address_is_cloned_here_and_its_password_stays_here(world, sh, inside, repository):
    internet = Internet(world.work)
    try:
        sh("git clone -q --bare repo site/r.git; git -C site/r.git update-server-info")
        url = f"http://127.0.0.1:{internet.plain.server_port}/r.git"
        secret_url = url.replace("//", "//me:CANARY@")
        world.easel("new", "box", "--clone", secret_url, "--branch", "other", "--egress", "deny")
        assert "CANARY" not in world.easel("new", "b", "--clone", secret_url + "x", status=1).stderr
    finally:
        internet.close()
    assert inside("! grep -r CANARY .; git status -sb; git remote get-url origin") == (
        f"## other...origin/other\n{url}\n")


def test_a_copy_takes_everything_and_warns(world, sh, inside, repository):
    sh(f"git config core.fsmonitor 'touch {world.work}/ran'", cwd=repository)
    said = world.easel("new", "box", "--copy", repository, "--egress", "deny").stderr
    assert "(.env, node_modules/)" in said and "credential" in said and "--clone" in said
    assert "CANARY" not in said and inside("cat .env node_modules/big") == "CANARY\n" * 2
    assert not (world.work / "ran").exists()
    globs = [f"--exclude={glob}" for glob in [".e*", "node_modules/", "/.git", "**/code", "kept/"]]
    said = world.easel("new", "less", "--copy", repository, "--egress", "deny", *globs).stderr
    assert "--clone" not in said
    assert inside("ls -d .[a-z]* [k-s]*; ls src", "less").split() == [
        ".gitignore", "kept", "link", "src", "staged"]


def test_what_a_clone_excludes_does_not_look_deleted(world, inside, repository):
    world.easel("new", "box", "--clone", repository, "--exclude", "src", "--exclude", "*dash",
                "--egress", "deny")
    assert inside("test ! -e src/code; test ! -e ./-dash; git status --porcelain src") == ""


def test_settings_give_defaults_dotfiles_and_a_set_up(world, sh, inside, repository):
    sh("""cd; mkdir -p dots/.git dots/.config/tool; echo dot >dots/.config/tool/rc
        printf '[user]\\nemail = dots@example.com\\n' >dots/.gitconfig""")
    world.write_settings(f"""[new]
        clone = {repository}
        dotfiles = ~/dots
        egress = deny
        env = A=default
        env = B=default
        setup = "cat ~/.config/tool/rc kept >made; printf 'a\\033[2Jb'"
        json = yes
        trust = no""")
    done = world.easel("new", "box", "--env", "B=typed")
    assert json.loads(done.stdout)["name"] == "box" and "setup: a\\x1b[2Jb\n" in done.stderr
    assert inside("cat made; echo $A $B; ls -d ~/.git*; stat -c %a ~; find -name '.easel*'"
                  ).split() == ["dot", "kept", "default", "typed", "/root/.gitconfig", "700"]
    world.easel("new", "bare", "--clone=", "--setup", "git init -q; git commit -qm a --allow-empty")
    assert inside("ls; git log --format='%an %ae'", "bare") == 'A "quoted" name dots@example.com\n'
    world.write_settings("[new]\n\ncolne = .\n")
    assert "line 3" in world.easel("new", "third", status=1).stderr


def test_a_failed_set_up_deletes_the_sandbox_and_a_failed_program_does_not(world):
    said = world.easel("new", "box", "--setup", "echo why >&2; exit 7", status=1).stderr
    assert "why" in said and "status 7" in said and world.easel_json("ls") == []
    assert "stays" in world.easel("new", "box", "--", "no-such-program", status=1).stderr
    assert [each["name"] for each in world.easel_json("ls")] == ["box"]
