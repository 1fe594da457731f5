"""Keys, images and forks on the local host, as a user has them."""
import base64
import json
from pathlib import Path

from support import oci
from support.wait import wait_for

AGENT = """#!/bin/sh
echo "key $ANTHROPIC_API_KEY"
curl -s https://api.anthropic.com -H "x-api-key: $ANTHROPIC_API_KEY" >answer
git add answer; git commit -qm answered
until curl -fs https://plain.test; do sleep 0.05; done; echo ' at last'; exec sleep 1000
"""


def test_from_a_repository_to_an_agents_commit(world, internet):
    (world.work / "repo").mkdir()
    (world.work / "repo/agent").write_text(AGENT)
    world.run("sh", "-ec", """cd repo; git init -q; chmod +x agent
        git config user.name a; git config user.email a@b; git add .; git commit -qm one""")
    command = "new fix --clone . --egress deny --inject anthropic -- ./agent".split()
    assert "secret set anthropic" in world.easel(*command, cwd=world.work / "repo", status=1).stderr
    world.easel("secret", "set", "anthropic", input="sk-real\n")
    world.easel(*command, cwd=world.work / "repo")
    terminal = "fix:" + world.easel_json("term", "ls", "fix")[0]["name"]
    wait_for(lambda: [each for each in world.easel_json("egress", "fix") if not each["allowed"]])
    assert internet.header("x-api-key") == ["sk-real"]
    world.easel("egress", "fix", "allow", "plain.test")
    world.easel("term", "wait", terminal, "--for", "hello at last", "--timeout", "30")
    assert "key injected-by" in world.easel("term", "capture", terminal).stdout
    assert world.run("sh", "-ec", "git fetch -q easel::fix; git show FETCH_HEAD:answer",
                     cwd=world.work / "repo").stdout == "hello"
    world.easel("fork", "fix", "twin")
    assert world.easel("exec", "twin", "--", "sh", "-c",
                       "cat answer; curl -s https://api.anthropic.com").stdout == "hellohello"
    assert internet.header("x-api-key") == ["sk-real"]
    assert "uses the secret" in world.easel("secret", "rm", "anthropic", status=1).stderr


def test_each_preset_signs_its_own_requests(world, local_host, internet):
    signed = base64.b64encode(b"x-access-token:git-key").decode()
    presets = {
        "claude": ("CLAUDE_CODE_OAUTH_TOKEN=sk-ant-oat01-", "api.anthropic.com",
                   "Bearer claude-key"),
        "codex": ("CODEX_API_KEY=sk-", "api.openai.com", "Bearer codex-key"),
        "gemini": ("GEMINI_API_KEY=", "generativelanguage.googleapis.com", "gemini-key"),
        "copilot": ("COPILOT_GITHUB_TOKEN=github_pat_", "api.individual.githubcopilot.com",
                    "Bearer copilot-key"),
        "git": ("", "github.com", f"Basic {signed}"),
    }
    for name in presets:
        world.easel("secret", "set", name, input=f"{name}-key")
    world.easel("new", "box", *[f"--inject={name}" for name in presets])
    local_host.end()
    variables = world.easel("exec", "box", "--", "env").stdout
    assert "-key" not in variables
    for name, (variable, host, value) in presets.items():
        assert f"{variable}injected-by" in variables
        world.easel("exec", "box", "--", "curl", "-s", f"https://{host}")
        assert internet.header("authorization") + internet.header("x-goog-api-key") == [value], name


def test_a_secret_that_names_no_provider_still_goes_to_the_service(world, service):
    settings = world.config / "easel/config"
    settings.write_text("[provider local]\n" + settings.read_text())
    assert "provider work" in world.easel("secret", "set", "anthropic", input="key").stderr
    assert world.easel("secret", "ls", "@work").stdout == "anthropic\n"
    assert "anthropic@local" in world.easel("new", "a", "--inject", "anthropic", status=1).stderr


def test_an_image_is_unpacked_once_listed_and_removed(world):
    oci.write_layout(world.work / "small", [oci.busybox_layer()], ["A=1"])
    world.run("skopeo", "copy", "oci:small:it", "docker-archive:small.tar")
    world.run("skopeo", "copy", "--dest-compress-format=zstd", "oci:small:it", "oci-archive:z.tar")
    for name, image, is_new in [("a", "oci:small:it", True), ("b", "oci:./small:it", False),
                                ("c", "docker-archive:small.tar", True),
                                ("z", "oci-archive:z.tar", True)]:
        done = world.easel("new", name, "--image", image, "--egress", "deny")
        assert ("unpacking" in done.stderr) == is_new
    assert world.easel("exec", "c", "--", "sh", "-c", "echo $A; test ! -e /usr").stdout == "1\n"
    assert "the sandbox a uses" in world.easel("image", "rm", "oci:small:it", status=1).stderr
    for name in "cz":
        world.easel("rm", name, "--yes")
    world.easel("image", "rm", "--unused")
    assert [(each["image"], each["sandboxes"]) for each in world.easel_json("image", "ls")] == [
        (f"oci:{world.work}/small:it", ["a", "b"])]
    assert "a, b" in world.easel("image", "ls").stdout
    for image, status, reason in [("debian", 1, "debian:latest"), ("./small.tar", 2, "archive:"),
                                  ("oci:none", 1, "no such file")]:
        assert reason in world.easel("new", "d", "--image", image, status=status).stderr


def test_sandboxes_of_the_first_release_open_unchanged(world):
    world.run("tar", "-C", world.top, "--no-same-owner", "-xf",
              Path(__file__).with_name("sandboxes-0.1.0.tar.gz"))
    records = {path: path.read_bytes() for path in world.data.glob("easel/local/*/*/sandbox.json")}
    assert len(records) == 2
    assert world.easel("exec", "open", "--", "printenv", "A").stdout == "1\n"
    assert world.easel("exec", "closed", "--", "sh", "-c", "cat file; grep -c : /proc/net/dev"
                       ).stdout == "kept\n1\n"
    assert records == {path: path.read_bytes() for path in records}


def test_a_host_from_before_an_upgrade_is_named_where_it_refuses(world):
    world.easel("new", "box", "--egress", "deny")

    def said():
        return (world.easel("new", "large", "--cpu", "2", status=1).stderr,
                world.easel("doctor", status=None).stdout)

    assert not any("older easel-local" in text for text in said())
    path = world.runtime / "easel/local/host.json"
    address = json.loads(path.read_text())
    del address["revision"]
    path.write_text(json.dumps(address))
    refusal, checkup = said()
    assert "older easel-local" in refusal and f"kill {address['pid']}" in checkup


def test_sandboxes_that_a_first_provider_section_hides_are_pointed_out(world):
    world.easel("new", "box", "--egress", "deny")
    other = "[provider other]\ntype = command\ncommand = sh -c\n"
    world.write_settings(other)
    for said in (world.easel("exec", "box", "--", "true", status=125).stderr,
                 world.easel("ls").stderr, world.easel("doctor", status=None).stdout):
        assert "add a line [provider local]" in said and "easel new" not in said
    world.write_settings(other + "[provider local]\n[mux]\nunknown = 1\n")
    assert world.easel("exec", "box", "--", "true").stderr == ""
    assert "no setting 'unknown'" in world.easel("doctor", status=1).stdout
