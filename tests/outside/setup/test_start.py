"""The main job, from a bare `easel`."""
from support.main_job import do_main_job
from support.screen import Screen


def test_from_nothing_to_a_shell_and_a_mount(world):
    do_main_job(world, world.build / "easel")


def test_the_same_against_a_service(world, service):
    do_main_job(world, world.build / "easel")
    assert len(service.host.sandboxes()) == 1


def test_a_copied_repository_comes_with_the_mend_for_git(world):
    (world.work / ".git").mkdir()
    assert "`easel trust a`" in world.easel("new", "a", "--copy", ".").stderr
    assert world.easel("new", "b", "--copy", ".", "--trust").stderr == ""


def test_no_sandbox_is_made_where_there_is_one(world):
    world.easel("new", "mine")
    with Screen(world, "easel") as screen:
        screen.wait_for(r"Keys: C-b \? +Files: ~/easel/mine, where git needs `easel trust mine`")
    assert [entry["name"] for entry in world.easel_json("ls")] == ["mine"]


def test_without_a_terminal_nothing_is_made_or_mounted(world):
    assert "needs a terminal" in world.easel(status=1).stderr
    assert not world.mounts() and world.easel_json("ls") == []
