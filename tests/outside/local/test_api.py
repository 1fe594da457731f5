"""The service's calls as easel-local answers them, restrictions included."""
import os
from concurrent.futures import ThreadPoolExecutor

from support.local_host import IMAGE

MIB = 1024 * 1024
UNKNOWN = "00000000-1111-2222-3333-444444444444"


def problem(reply):
    return reply.status, reply.json["title"]


def test_the_list_filters_by_label_and_pages(local_host):
    for name, team in [("a", "red"), ("b", "blue"), ("c", "red")]:
        local_host.create(name, labels={"name": name, "team": team}, environment={"K": "private"})

    def names(**query):
        reply = local_host.call("GET", "/sandboxes", **query)
        assert b"private" not in reply.body
        return [each["labels"]["name"] for each in reply.json]

    assert names() == ["a", "b", "c"]
    assert names(labels="team=red") == ["a", "c"]
    assert names(labels="team=red,name=c") == ["c"]
    assert [names(pageSize=2, page=page) for page in (1, 2, 3)] == [["a", "b"], ["c"], []]
    assert local_host.call("GET", "/sandboxes", page=0).status == 400


def test_missing_things_get_distinct_answers(host):
    assert problem(host.on("box", "GET", "/files", path="/no")) == (404, "FileNotFound")
    assert problem(host.on(UNKNOWN, "GET", "/files", path="/no")) == (404, "SandboxNotFound")
    assert host.call("GET", "/sandboxes/not-a-guid").status == 400
    assert problem(host.on("box", "POST", "/files/rename", {})) == (404, "NotFound")
    box = host.id("box")
    assert [host.on(box, "DELETE", "").status for _ in range(2)] == [200, 204]
    assert host.on(box, "GET", "").status == 404


def test_a_stopped_sandbox_refuses_every_use(host, connect):
    assert problem(host.on("box", "POST", "/resume", {})) == (409, "InvalidSandboxState")
    snapshot = host.on("box", "POST", "/stop", {}).json
    assert snapshot["id"] != snapshot["sandboxId"] == host.id("box")
    body = {"path": "/workspace/x", "command": "true"}
    for method, route in [
        ("GET", "/files"), ("PUT", "/files"), ("DELETE", "/files"), ("GET", "/files/list"),
        ("GET", "/files/stat"), ("POST", "/files/mkdir"), ("POST", "/executeCommand"),
        ("POST", "/executeShellCommand"), ("POST", "/stop"),
    ]:
        reply = host.on("box", method, route, body, path="/workspace/x")
        assert problem(reply) == (409, "GlobalSandboxNotRunning"), route
    assert connect().status == 409
    assert host.state("box") == "Stopped"
    assert host.execute("box", "echo up", activationMode="OnDemand")["stdout"] == "up\n"
    assert host.get("box")["stateDetails"]["stoppedReason"] == "UserStopped"


def test_what_only_a_real_service_can_do_is_refused_with_the_reason(local_host):
    narrow = {"match": {"host": "example.com", "path": "/v1/*"}, "action": {"type": "Allow"}}
    rewrite = {"match": {"host": "example.com"}, "action": {"type": "Rewrite"}}
    for fields, reason in [
        ({"sourcesRef": {"diskImage": {"name": "node-24"}}}, "--image"),
        ({"resources": {"cpu": "1000m"}}, "--cpu"),
        ({"egressPolicy": {"defaultAction": "Deny", "rules": [narrow]}}, "whole hosts"),
        ({"egressPolicy": {"defaultAction": "Allow", "rules": [rewrite]}}, "Transform"),
        ({"egressPolicy": {"defaultAction": "Maybe"}}, "Allow or Deny"),
        ({"lifecycle": {"autoDeletePolicy": {"enabled": True}}}, "never deletes"),
        ({"lifecycle": {"autoSuspendPolicy": {"enabled": True, "interval": 0}}}, "interval"),
        ({"labels": {"name": "n" * 64}}, "63"),
        ({"labels": {"name": 7}}, "strings"),
        ({"environment": {"A=B": "c"}}, "'='"),
        ({"ports": [{"port": 80}]}, "ports"),
    ]:
        reply = local_host.call("PUT", "/sandboxes", {"sourcesRef": IMAGE, **fields})
        assert reply.status == 400 and reason in reply.json["detail"], fields
    for body in [b"", b"[]", b"{", b"[" * 100_000]:
        assert local_host.call("PUT", "/sandboxes", body).status == 400
    assert local_host.sandboxes() == []


def test_files_travel_whole_under_any_name(host):
    for name, content in [(b"%41#?+& x ", b""), (b"a\nb", b"\0\xff"), (b"\xff", os.urandom(MIB))]:
        path = b"/workspace/new/" + name
        written = host.on("box", "PUT", "/files", content, path=path, createDirs="true")
        assert written.json == {"success": True, "bytesWritten": len(content)}
        assert host.on("box", "GET", "/files", path=path).body == content
        assert (host.path("box") / "new" / os.fsdecode(name)).read_bytes() == content
    assert host.on("box", "PUT", "/files", b"", path="/workspace/no/parent").status == 404
    for path in ["relative", "/workspace/new/a\nb\0tail"]:
        assert host.on("box", "DELETE", "/files", path=path).status == 400
    assert len(host.on("box", "GET", "/files/list", path="/workspace/new").json["entries"]) == 3


def test_a_body_holds_64_mib(host):
    assert host.on("box", "PUT", "/files", bytes(64 * MIB), path="/tmp/big").status == 200
    assert host.on("box", "PUT", "/files", bytes(64 * MIB + 1), path="/tmp/big").status == 413
    assert host.path("box", "/tmp/big").stat().st_size == 64 * MIB


def test_entries_are_described_as_the_service_does(host):
    host.on("box", "PUT", "/files", b"12345", path="/workspace/tool", mode=0o755).checked()
    host.shell("box", "chmod u+s tool; touch -d @1790000000.9 tool; ln -s /etc link; mkfifo pipe")
    entries = host.on("box", "GET", "/files/list", path="/workspace").json["entries"]
    found = {entry["name"]: entry for entry in entries}
    assert found["tool"] == {
        "name": "tool", "path": "/workspace/tool", "size": 5, "mode": 0o755, "isDir": False,
        "isSymlink": False, "modifiedTime": 1790000000}
    link = host.on("box", "GET", "/files/stat", path="/workspace/link").json
    assert link == found["link"]
    assert (link["isDir"], link["size"], link["symlinkTarget"]) == (False, 4, "/etc")
    assert (found["pipe"]["size"], found["pipe"]["isDir"]) == (0, False)
    for path in ["/workspace/pipe", "/workspace", "/dev/zero"]:
        assert host.on("box", "GET", "/files", path=path).status == 400


def test_folders_are_made_and_deleted(host):
    def mkdir(path, **fields):
        return host.on("box", "POST", "/files/mkdir", {"path": path, **fields}).status

    assert mkdir("/workspace/a/b") == 404
    assert mkdir("/workspace/a/b", createParents=True, mode=0o700) == 200
    assert mkdir("/workspace/a/b") == 409
    assert host.shell("box", "stat -c %a a a/b; touch /tmp/kept; ln -s /tmp a/b") == "755\n700\n"
    assert host.on("box", "DELETE", "/files", path="/workspace/a").status == 400
    assert host.on("box", "DELETE", "/files", path="/workspace/a", recursive="true").status == 200
    assert host.shell("box", "ls . /tmp") == ".:\n\n/tmp:\nkept\n"


def test_commands_get_their_arguments_and_variables(local_host):
    local_host.create("box", environment={"A": "sandbox", "B": "sandbox"})
    result = local_host.execute("box", 'echo "$A $B $PWD"; cat; echo no >&2; exit 3',
                                environment={"B": "call"}, workingDirectory="/tmp")
    assert [result[key] for key in ("exitCode", "stdout", "stderr")] == [
        3, "sandbox call /tmp\n", "no\n"]

    def run(command, *args, **fields):
        body = {"command": command, "args": args, **fields}
        return local_host.on("box", "POST", "/executeCommand", body)

    assert run("printf", "[%s]", "a b", "$A", "").json["stdout"] == "[a b][$A][]"
    assert run("printf", r"\377\0\"\\é").json["stdout"] == '\ufffd\0"\\é'
    assert run("echo never split").json["exitCode"] == 127
    assert run("true", workingDirectory="/no").status == 400
    assert run("true", user="nobody").status == 400
    assert run("true", 7).status == 400


def test_a_command_waits_for_whoever_holds_its_output(host):
    assert host.shell("box", "(sleep 0.2; echo late) & echo early") == "early\nlate\n"


def test_output_is_capped_at_one_mib(host):
    assert len(host.shell("box", f"yes | head -c {MIB}")) == MIB
    result = host.execute("box", "yes")
    assert (result["exitCode"], len(result["stdout"])) == (137, MIB)
    assert result["stderr"].startswith("[adc] output exceeded")


def test_many_calls_run_at_once(host):
    box = host.id("box")
    meet = "touch {0}; until set -- *; [ $# = 20 ]; do sleep 0.05; done; echo {0}"
    with ThreadPoolExecutor(20) as pool:
        outputs = list(pool.map(lambda n: host.shell(box, meet.format(n)), range(20)))
    assert outputs == [f"{n}\n" for n in range(20)]
