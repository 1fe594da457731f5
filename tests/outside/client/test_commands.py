"""The commands about whole sandboxes, when all goes well and when the user errs."""
import json
import re
import stat

import pytest

from support.service import faults


def one_line(done):
    assert len(done.stderr.splitlines()) == 1, done.stderr
    return done.stderr


def test_without_settings_a_local_sandbox_lives_and_goes(world):
    assert world.easel_json("ls") == []
    assert not world.processes(), "a listing of nothing needs no host"
    made = world.easel_json("new", "box")
    assert made == {"name": "box", "provider": "local", "id": made["id"], "state": "running",
                    "waiting": 0}
    assert world.easel_json("ls") == [made]
    world.easel("suspend", "box")
    world.easel("suspend", made["id"])
    assert world.states() == {"box": "suspended"}
    world.easel("resume", "box@local")
    assert world.states() == {"box": "running"}
    assert "--yes" in one_line(world.easel("rm", "box", status=1))
    assert "already exists" in one_line(world.easel("new", "box", status=1))
    world.easel("rm", "box", "--yes")
    assert world.easel_json("ls") == []


@pytest.mark.parametrize("dialect", ["old", "new"])
def test_both_dialects_with_paging(world, service, dialect):
    service.configure(dialect=dialect)
    service.set_page_size(2)
    for name in "abcd":
        service.host.create(name)
    world.easel("new", "e", "--image", "node-24", "--memory", "4G", "--idle", "2m",
                "--env", "A=1 2", "--env", "a", env={"a": "mine"})
    [create] = service.seen("create")
    assert create.json["sourcesRef"]["diskImage"] == {"name": "node-24", "isPublic": True}
    assert create.json["resources"] == {"cpu": "2000m", "memory": "4096Mi"}
    assert create.json["environment"] == {"A": "1 2", "a": "mine"}
    assert create.json["lifecycle"]["autoSuspendPolicy"]["interval"] == 120
    service.forget()
    world.easel("suspend", "--all")
    assert world.states() == dict.fromkeys("abcde", "suspended")
    assert service.count("resume") == 0


def test_one_connection_serves_a_command(world, service):
    world.easel("new", "box")
    assert len({request.connection for request in service.seen()}) == 1 < service.count()


def test_names_fall_back_to_ids_and_clashes_are_settled(world, service):
    twins = [service.host.create("twin"), service.host.create("twin")]
    unsafe = [service.host.create(label) for label in ["a/b", "..", "\x1b[2J", "a:b", ""]]
    service.host.create("box")
    world.write_settings(service.section() + "[provider local]\ntype = local\n")
    world.easel("new", "box@local")
    listed = world.easel_json("ls")
    assert sorted(entry["name"] for entry in listed) == sorted([*twins, *unsafe, "box", "box"])
    assert twins[0] in one_line(world.easel("rm", "twin", "--yes", status=1))
    assert "box@work or box@local" in one_line(world.easel("suspend", "box", status=1))
    world.easel("suspend", "box@work")
    assert service.host.state("box") == "Stopped"


def test_a_provider_that_is_down_hides_no_other(world, service):
    service.host.create("far")
    world.write_settings("[provider local]\n" + service.section())
    world.easel("new", "near")
    world.easel("ls")
    service.offline(silent=True)
    world.easel("suspend", "near", timeout=12)
    terminals = world.start("easel", "term", "ls")
    done = world.easel("ls", "--json", timeout=12)
    assert terminals.wait(12) == 0
    assert "provider work" in done.stderr
    assert [(entry["name"], entry["state"]) for entry in json.loads(done.stdout)] == [
        ("near", "suspended"), ("far", "unknown")]


def test_an_id_that_could_bend_a_url_is_never_used(world, service):
    service.host.create("box")
    service.inject("list", faults.rewrite(lambda listed: [
        {"id": "../../secrets/x", "state": "Running", "labels": {"name": "bent"}}, *listed]),
        times=None)
    assert list(world.states()) == ["box"]


@pytest.mark.parametrize("arguments, words", [
    (["new", "a/b"], "name"),
    (["new", "x" * 64], "63"),
    (["new", "box", "--image", "./image.tar"], "docker-archive:FILE"),
    (["new", "box", "--image", "a\tb"], "debian:12"),
    (["new", "box", "--cpu", "many"], "--cpu"),
    (["new", "box", "--memory", "4"], "--memory"),
    (["new", "box", "--idle", "soon"], "30m"),
    (["new", "box", "--env", "1A=hidden"], "name"),
    (["new", "box", "--env", "LD_PRELOAD=hidden"], "LD_PRELOAD"),
    (["new", "box", "--env", "SHELLOPTS=hidden"], "SHELLOPTS"),
    (["new", "box", "--env", "UNSET"], "not set"),
    (["new", "box", "--egress", ""], "empty"),
    (["new", "box", "--token=hidden"], "--token"),
    (["new"], "NAME"),
    (["suspend"], "--all"),
    (["ls", "a", "b"], "too many"),
    (["rm"], "too few"),
    (["exec", "box", "ls", "-l"], "put -- before"),
    (["list"], "no command"),
])
def test_wrong_usage_is_one_line_and_does_nothing(world, arguments, words):
    said = one_line(world.easel(*arguments, status=2))
    assert words in said and "hidden" not in said
    assert not world.processes()


def test_a_wrong_name_or_setting_is_one_line(world):
    assert "easel ls" in one_line(world.easel("resume", "nobody", status=1))
    assert "use local" in one_line(world.easel("resume", "box@nowhere", status=1))
    path = world.write_settings("[provider a]\ntype = local\ntimout = 3\n")
    assert f"{path}, line 3" in one_line(world.easel("ls", status=1))


def test_the_aca_settings_add_a_provider(world, service):
    (world.home / ".aca").mkdir()
    (world.home / ".aca/config.json").write_text(json.dumps(
        {"subscription": "shared", "sandbox": {"resource_group": "rg(1)", "group": "filed"}}))
    world.write_settings(f"[provider a]\ntype = azure-sandboxes\nendpoint = {service.url}\n"
                         f"token_command = echo {service.token}\n")
    world.easel("ls", env={"ACA_SANDBOX_GROUP": "set"})
    assert re.match(r"/subscriptions/shared/resourceGroups/rg.+/sandboxGroups/set/",
                    service.seen("list")[0].path)


def test_local_state_is_private_under_any_umask(world, service):
    world.write_settings(service.section() + "[provider local]\n")
    world.run("sh", "-c", "umask 0; easel new far --trust && easel new near@local")
    for top in [world.runtime, world.state, world.cache]:
        for path in top.rglob("*"):
            assert stat.S_IMODE(path.lstat().st_mode) & 0o077 == 0, path


def test_a_newer_record_is_refused_untouched(world):
    made = world.easel_json("new", "box", "--trust")
    record = world.state / "easel/sandboxes/local" / made["id"] / "record.json"
    record.write_text('{"version": 2}')
    assert "newer" in one_line(world.easel("trust", "box", status=1))
    assert record.read_text() == '{"version": 2}'


def test_new_copies_a_directory_and_starts_a_program(world):
    (world.work / "project/sub").mkdir(parents=True)
    (world.work / "project/sub/note").write_text("copied\n")
    done = world.easel("new", "box", "--copy", "project", "--env", "PATH=/nowhere", "--env",
                       "IFS=o", "--", "/bin/cat", "sub/note")
    assert "easel hold" in done.stderr
    [terminal] = world.easel_json("term", "ls")
    world.easel("term", "wait", f"box:{terminal['name']}", "--for", "copied")


def test_new_leaves_nothing_when_its_copy_fails(world, service):
    assert "not a directory" in world.easel("new", "box", "--copy", "nothing", status=2).stderr
    (world.work / "note").write_text("x")
    service.configure(guest="off")
    service.inject("write", faults.error(507, "DiskFull"), times=None)
    assert "deleted again" in world.easel("new", "box", "--copy", ".", status=1).stderr
    assert service.host.sandboxes() == []


@pytest.mark.parametrize("content, words", [
    ("{,}", "not a JSON object"), ('{"sandbox": {"group": "g"}}', "'subscription' is set neither")])
def test_faulty_aca_settings_are_named_and_local_goes_on(world, content, words):
    (world.home / ".aca").mkdir()
    (world.home / ".aca/config.json").write_text(content)
    done = world.easel("ls", "--json")
    assert words in one_line(done) and json.loads(done.stdout) == []
