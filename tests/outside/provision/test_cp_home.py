"""Copying to a sandbox's home, and between sandboxes."""
import pytest

LISTING = "find . -mindepth 1 -printf '%p %y %m %l\\n' | sort; cat sub/.hidden"


@pytest.fixture
def tree(world, sh):
    sh("""mkdir -p 'a tree/sub'; cd 'a tree'; echo text >sub/.hidden; chmod 600 sub/.hidden
        ln -s /etc/passwd link; ln -s sub folder; touch -- '-$x*'""")
    return sh(LISTING, cwd=world.work / "a tree")


@pytest.mark.parametrize("guest", ["auto", "off"])
def test_the_home_is_reached_with_a_tilde(world, sh, inside, tree, guest):
    world.write_settings(f"[provider local]\nguest = {guest}\n")
    world.easel("new", "box", "--egress", "deny")
    world.easel("cp", "a tree/sub/.hidden", "box:~/.gitconfig")
    world.easel("cp", "-r", "a tree", "box:~")
    world.easel("cp", "-r", "a tree/.", "box:~/a tree")
    assert inside(f"cat ~/.gitconfig; cd ~/'a tree'; {LISTING}") == "text\n" + tree
    world.easel("cp", "-r", "box:~/a tree", "back")
    assert sh(LISTING, cwd=world.work / "back") == tree
    assert inside("ls -A") == ""


def test_one_sandbox_copies_to_another(world, inside, tree):
    for name in ("box", "other"):
        world.easel("new", name, "--egress", "deny")
    world.easel("cp", "-r", "a tree", "box:")
    world.easel("cp", "-r", "box:a tree", "other:new/")
    world.easel("cp", "-r", "box:a tree/.", "other:~/whole")
    world.easel("cp", "other:~/whole/sub/.hidden", "box:file")
    assert inside(f"cd 'new/a tree'; {LISTING}; cd ~/whole; {LISTING}", "other") == tree * 2
    for source, reason in [("box:a tree", "add -r"), ("other:~/whole", "add -r"),
                           ("box:~/none", "no file"), ("box:~/../etc/passwd", "..")]:
        assert reason in world.easel("cp", source, "box:x", status=1).stderr
    assert inside("cat file; ls -A") == "text\na tree\nfile\n"
    assert [*(world.cache / "easel/scratch").iterdir()] == []


def test_a_link_that_the_mount_guards_points_to_fork(world, inside):
    world.easel("new", "box", "--egress", "deny")
    inside("mkdir -p venv/bin; ln -s /usr/bin/python3 venv/bin/python")
    world.easel("mount")
    said = world.easel("new", "other", "--copy", world.home / "easel/box", status=1).stderr
    assert "guard" in said and "easel fork" in said
