"""git fetch, clone and push with easel::NAME."""


def test_work_goes_home_and_back(world, sh, inside, repository):
    world.easel("new", "box", "--clone", repository, "--branch", "other", "--egress", "deny")
    made = inside("""head -c 3000000 /dev/urandom >big; git add big; git commit -qm big
        git init -q 'a dir'; git -C 'a dir' commit -qm nested --allow-empty; git rev-parse HEAD""")
    world.easel("suspend", "box")
    assert sh("git fetch -q easel::box other:taken; git rev-parse taken", cwd=repository) == made
    assert sh("git clone -q 'easel::box@local/a dir/' nested; git -C nested log --format=%s") == (
        "nested\n")
    sh("git clone -q easel::box home; cd home; echo mine >kept; git commit -qam mine; git push -q")
    assert inside("cat kept; echo theirs >kept") == "mine\n"
    sh("cd home; echo again >kept; git commit -qam again; git push -q origin HEAD:new")
    sh("git -C home push -q", status=1)
    assert inside("cat kept; git show new:kept") == "theirs\nagain\n"


def test_the_sandboxs_hooks_and_settings_run_nothing_here(world, sh, inside, repository):
    world.easel("new", "box", "--clone", repository, "--egress", "deny")
    inside(f"""mkdir -p {world.work} .git/hooks; git config core.fsmonitor 'touch {world.work}/ran'
        printf '#!/bin/sh\\ntouch {world.work}/ran\\n' >.git/hooks/post-receive
        cp .git/hooks/post-receive .git/hooks/post-checkout; chmod +x .git/hooks/*""")
    sh("git clone -q easel::box home; cd home; git status; git push -q origin HEAD:new")
    inside(f"test -e {world.work}/ran")
    assert not (world.work / "ran").exists()


def test_what_cannot_work_says_why(world):
    world.easel("new", "box", "--egress", "deny")
    for address, reason in [("nobody", "nobody"), ("box/../x", ".."), ("--help", "--help"),
                            ("box", "not appear to be a git repository")]:
        assert reason in world.run("git", "ls-remote", f"easel::{address}", status=128).stderr
    world.write_settings("[provider local]\nguest = off\n")
    assert "needs the guest" in world.run("git", "ls-remote", "easel::box", status=128).stderr
