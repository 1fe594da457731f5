"""A host that was refused is named in the bar, and allowed on a key."""
import datetime

from support.screen import Screen
from support.wait import wait_for


def test_the_bar_names_a_refused_host_and_a_key_allows_it_after_asking(world, service):
    now = datetime.datetime.now(datetime.timezone.utc).isoformat()
    hosts = ["*.com", "a.test", "b.test", "c.test", "\x1b]0;x\x07", "z" * 60 + ".z" * 60]
    service.decisions["denied"] += [{"host": host, "timestamp": now} for host in hosts]
    world.easel("new", "box", "--egress", "a.test")
    with Screen(world, "easel", "attach", "box") as screen:
        screen.wait_for(r"box: refused b\.test \+")
        screen.type("\x02H")
        screen.wait_for(r"let box reach b\.test\?")
        screen.type("n")
        screen.wait_for(r"refused c\.test")
        assert service.count("egress") == 0
        screen.type("\x02H")
        screen.wait_for(r"let box reach c\.test\?")
        screen.type("y")
        screen.wait_for(r"c\.test is allowed")
        screen.type("\x02H")
        screen.wait_for("too long to show")
        [request] = service.seen("egress")
        assert [rule["match"]["host"] for rule in request.json["rules"]] == [
            "a.test", "c.test", "*"]


def test_looking_at_decisions_keeps_nothing_awake(world, service):
    world.easel("new", "box", "--egress", "deny")
    world.easel("term", "new", "box:t", "--", "cat")
    policy = {"autoSuspendPolicy": {"enabled": True, "interval": 6, "mode": "Memory"}}
    service.host.on("box", "POST", "/lifecycle", policy).checked()
    with Screen(world, "easel", "attach", "box:t") as screen:
        wait_for(lambda: service.count("decisions") and service.count("stop"))
        screen.wait_for("suspended")
        service.forget()
        wait_for(lambda: service.count("get") >= 3)
        assert service.count("decisions resume") == 0
