import re

from support.service import faults


def failures(done):
    return re.findall(r"^FAIL +(.*)", done.stdout, re.MULTILINE)


def test_all_is_well_and_nothing_wakes(world, service):
    service.host.create("awake")
    service.host.create("asleep")
    service.host.stop("asleep")
    world.easel("mount")
    said = world.easel("doctor", "awake").stdout
    for subject in ["settings", "FUSE", "guest", "work: token", "work: service", "awake: guest"]:
        assert f"ok    {subject}: " in said
    [log] = world.state.glob("easel/logs/*.log")
    assert str(log) in said
    assert "not tried" in world.easel("doctor", "asleep").stdout
    assert service.count("resume") == 0


def test_each_failure_comes_with_its_mend(world, service):
    service.inject("list", faults.error(403, "Forbidden"))
    [role] = failures(world.easel("doctor", status=1))
    assert "Data Owner" in role
    service.offline()
    [reach] = failures(world.easel("doctor", status=1))
    assert "check the network" in reach
    service.configure(token_command="false")
    [token] = failures(world.easel("doctor", status=1))
    assert token.startswith("work: token") and "by hand" in token


def test_the_machine_is_checked_even_with_bad_settings(world):
    world.write_settings("[provider a]\ntype = nothing\n")
    settings, fuse, *_ = failures(world.easel("doctor", status=1, env={"PATH": "/nonexistent"}))
    assert "line 2" in settings and "install fuse3" in fuse
