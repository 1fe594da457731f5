"""Both sides replace one file as fast as they can, which finds the narrowest windows."""
import contextlib
import itertools
import threading

import pytest

from outside.model.rig import Rig
from outside.model.two_writers import RENAME_EXCHANGE, RENAME_NOREPLACE, rename_with

SAVES = 60


def save_in_place(path, content):
    path.write_bytes(content)


def save_by_rename(path, content):
    path.with_suffix(".new").write_bytes(content)
    path.with_suffix(".new").rename(path)


def delete_and_save(path, content):
    path.unlink(missing_ok=True)
    path.write_bytes(content)


def replace_until(stop, path, spare, unaccounted):
    """An exchange hands back exactly what it replaced, so what is never handed back was taken."""
    for number in itertools.count():
        if stop.wait(0.00005):
            return
        spare.write_bytes(content := b"far %d" % number)
        with contextlib.suppress(FileNotFoundError, FileExistsError):
            rename_with(RENAME_EXCHANGE if path.exists() else RENAME_NOREPLACE, spare, path)
            unaccounted.add(content)
            unaccounted.discard(spare.read_bytes())
        spare.unlink(missing_ok=True)


@pytest.mark.parametrize("save", [save_in_place, save_by_rename, delete_and_save])
def test_no_version_slips_between_the_check_and_the_change(save):
    with contextlib.closing(Rig(guest=True, round_trip_ms=0)) as rig:
        box, stop, unaccounted = rig.box, threading.Event(), set()
        # To replace a file that the mount never read or wrote is no conflict.
        (box.here / "file").write_bytes(b"near")
        box.sync()
        writer = threading.Thread(target=replace_until, args=[
            stop, box.there / "file", box.there.parent / "spare", unaccounted])
        writer.start()
        try:
            for number in range(SAVES):
                with contextlib.suppress(OSError):
                    save(box.here / "file", b"near %d" % number)
                rig.pause(0.02)
        finally:
            stop.set()
            writer.join()
        box.sync()
        copies = [box.there / "file", *rig.world.state.glob("easel/conflicts/**/*")]
        kept = {path.read_bytes() for path in copies if path.is_file()}
        assert len(unaccounted) > SAVES // 10
        assert unaccounted - kept == set()
