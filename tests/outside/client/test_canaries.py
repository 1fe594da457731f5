"""What must stay out of sandboxes, logs and errors, at the most verbose level."""
import pytest

from support.service import faults

TOKEN, SECRET = "canary-token-4f1c", "canary-secret-9b2e"
VALUE, ARGUMENT, BODY = "canary-value-77aa", "canary-argument-03d5", "canary-body-c6e8"


def holders(folders, canary):
    return [path for folder in folders for path in folder.rglob("*")
            if path.is_file() and not path.is_symlink() and canary.encode() in path.read_bytes()]


@pytest.mark.parametrize("guest", ["auto", "off"])
def test_no_canary_leaks(world, service, guest):
    service.configure(guest=guest)
    service.set_token(TOKEN)
    said = []

    def easel(command, *arguments, **options):
        done = world.easel(command, "--verbose", *arguments, **options)
        said.append(done.stderr)
        return done.stdout

    easel("secret", "set", "github", input=SECRET)
    easel("new", "box", "--inject", "github", "--env", f"GIVEN={VALUE}")
    easel("mount")
    service.inject("write exec", faults.error(503, "Echo", f"{TOKEN} {BODY} {ARGUMENT}"), times=2)
    (world.home / "easel/box/note").write_text(BODY)
    easel("sync")
    easel("cp", "box:note", "copy")
    easel("exec", "box", "--env", f"OTHER={VALUE}", "--", "true", ARGUMENT)
    processes = easel("exec", "box", "--", "sh", "-c", "cat /proc/*/environ /proc/*/cmdline; :")
    assert VALUE in processes and "GH_TOKEN=" in processes
    service.inject("*", faults.error(400, "Echo", f"the header was Bearer {TOKEN}"), times=None)
    easel("suspend", "box", status=1)
    service.heal()
    easel("doctor")
    easel("unmount")

    logs = "".join([*said, *(log.read_text() for log in world.state.glob("easel/logs/*"))])
    assert logs.count("api-version") > 10
    for canary in [TOKEN, SECRET, VALUE, ARGUMENT, BODY]:
        assert canary not in logs
    inside = [service.host.path("box", "/")]
    assert holders(inside, BODY)
    for canary in [TOKEN, SECRET]:
        assert canary not in processes
        assert holders([*inside, world.state, world.cache, world.data], canary) == []
    assert holders([world.runtime], SECRET) == []
