"""packaging/install-deps on a system without apt."""
import shutil

from support.build import SOURCE


def test_missing_static_libraries_are_named(world):
    (world.work / "uname").symlink_to(shutil.which("uname"))
    compiler = world.work / "cc"
    compiler.symlink_to(shutil.which("cc"))
    script, env = SOURCE / "packaging/install-deps", {"PATH": str(world.work)}
    assert "static" not in world.run(script, env=env).stderr

    compiler.unlink()
    compiler.write_text(
        '#!/bin/sh\ncase $1 in *zstd*) echo libzstd.a;; *) exec /usr/bin/cc "$1";; esac')
    compiler.chmod(0o755)
    assert "also needs libzstd.a." in world.run(script, env=env, status=1).stderr
