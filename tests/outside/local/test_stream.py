"""The exec WebSocket."""
import os
import threading

import pytest

from support.exec_client import PING, PONG
from support.wait import wait_for

MIB = 1024 * 1024
RAW = "stty raw -echo; printf ready; "


def is_running(host, program):
    return host.execute("box", f"pgrep -x {program}")["exitCode"] == 0


def test_a_program_gets_a_real_terminal(connect):
    script = 'stty size </dev/tty; read line; stty size; echo "got $line"; exit 7'
    stream = connect().start("sh", "-c", script, height=30, width=100)
    stream.expect(b"30 100")
    stream.send("resize", resize={"height": 40, "width": 120})
    stream.type(b"word\n")
    assert stream.finish() == 7
    assert stream.output == b"30 100\r\nword\r\n40 120\r\ngot word\r\n"
    assert stream.frames[0]["type"] == "session_id"


def test_ctrl_c_interrupts(connect):
    stream = connect().start("sh", "-c", "echo ready; exec sleep 100")
    stream.expect(b"ready")
    stream.type(b"\x03")
    assert stream.finish() == 130


def test_without_a_terminal_there_is_no_input(connect):
    stream = connect().start("sh", "-c", "cat; echo out; echo err >&2", tty=False)
    stream.type(b"unheard\n")
    assert (stream.finish(), stream.output, stream.errors) == (0, b"out\n", b"err\n")


def test_a_bad_start_gets_an_error_frame(connect):
    missing = connect().start("sh -c true")
    garbled = connect()
    garbled.send_frame(b"{")
    for stream in (missing, garbled):
        assert stream.finish() is None
        assert [frame["type"] for frame in stream.frames] == ["error"]


def test_fragments_and_pings_are_understood(connect):
    stream = connect()
    stream.send_frame(b'{"type":"start","start":', final=False)
    stream.send_frame(b"hello", PING)
    assert stream.receive_frame() == (PONG, b"hello")
    stream.send_frame(b'{"command":"true"}}', opcode=0)
    assert stream.finish() == 0


def test_a_message_holds_one_mib(connect):
    start = b'{"type":"start","start":{"command":"true"}}'
    largest, too_large = connect(), connect()
    largest.send_frame(start.ljust(MIB))
    too_large.send_frame(start.ljust(MIB + 1))
    assert largest.finish() == 0
    assert (too_large.finish(), too_large.close_code) == (None, 1009)


def test_megabytes_pass_both_ways_at_once_unchanged(connect):
    data = os.urandom(16 * MIB)
    stream = connect().start("sh", "-c", f"{RAW} head -c {len(data)}")
    stream.expect(b"ready")

    def send_all():
        for start in range(0, len(data), 65536):
            stream.type(data[start:start + 65536])

    sender = threading.Thread(target=send_all)
    sender.start()
    while len(stream.output) < len(b"ready" + data):
        assert stream.receive()
    sender.join()
    assert stream.finish() == 0
    assert stream.output == b"ready" + data


def test_a_program_waits_for_a_caller_that_does_not_read(host, connect):
    stream = connect().start("sh", "-c", f"head -c {64 * MIB} /dev/zero", tty=False)
    wait_for(lambda: is_running(host, "head"))
    written = "grep wchar /proc/$(pgrep -x head)/io"
    wait_for(lambda: host.shell("box", written) == host.shell("box", f"sleep 0.3; {written}"))
    assert (stream.finish(), len(stream.output)) == (0, 64 * MIB)


def test_a_caller_waits_for_a_program_that_does_not_read_and_may_leave(host, connect):
    stream = connect().start("sh", "-c", f"{RAW} exec sleep 100")
    stream.expect(b"ready")
    stream.socket.settimeout(0.5)
    with pytest.raises(TimeoutError):
        for _ in range(1024):
            stream.type(bytes(65536))
    stream.close()
    wait_for(lambda: not is_running(host, "sleep"))


@pytest.mark.parametrize("tty", [True, False])
def test_a_stop_ends_streams_and_their_programs_but_not_daemons(host, connect, tty):
    daemon = "setsid sh -c 'echo ready; exec tail -f /dev/null >/dev/null'"
    stream = connect().start("sh", "-c", f"{daemon} & exec sleep 100", tty=tty)
    stream.expect(b"ready")
    host.stop("box")
    assert (stream.finish(), stream.close_code) == (None, 1001)
    host.resume("box")
    wait_for(lambda: is_running(host, "tail") and not is_running(host, "sleep"))
