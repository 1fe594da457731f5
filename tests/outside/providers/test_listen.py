"""A gateway that dials out."""
import asyncio
import os
import ssl
import subprocess

import aiohttp

from support.machines import Machine
from support.wait import wait_for


def state(world):
    return world.easel_json("ls")[0]["state"]


def test_a_paired_gateway_comes_back_without_a_code(world, listener):
    assert "has not dialled in" in world.easel("exec", "canvas", "--", "true", status=125).stderr
    assert state(world) == "unknown"
    listener.pair()
    world.easel("exec", "canvas", "--", "touch", "mine")
    assert state(world) == "running"

    listener.process.terminate()
    assert listener.process.wait(10) == 0
    assert "easel listen canvas" in world.easel("exec", "canvas", "--", "true", status=125).stderr
    listener.start()
    wait_for(lambda: state(world) == "running", "the gateway to dial again")
    assert world.easel("exec", "canvas", "--", "ls").stdout == "mine\n"
    assert "connected" in listener.dial().stderr.readline()


def test_a_code_must_be_right_and_works_once(world, listener):
    other = Machine(world, world.top / "other")
    wrong = listener.dial("0" * 32, other)
    assert wrong.wait(20) == 1 and "wrong" in wrong.stderr.read()
    listener.pair()
    late = listener.dial(listener.code, other)
    assert late.wait(20) == 1 and "used up" in late.stderr.read()
    assert "--pair" in listener.dial(None, other).stderr.read()
    world.easel("exec", "canvas", "--", "touch", "mine")
    assert (listener.machine.workspace / "mine").exists()


def test_a_caller_that_cannot_prove_a_secret_is_dropped(world, listener):
    async def call(by_code):
        trust = ssl.create_default_context(cafile=listener.machine.tmp / "certificate.pem")
        async with aiohttp.ClientSession() as client:
            socket = await client.ws_connect(listener.url, ssl=trust)
            await socket.send_bytes(bytes([1, by_code]) + os.urandom(64))
            await socket.send_bytes(await socket.receive_bytes())  # The listener's own proof.
            return (await socket.receive()).type

    for by_code in [0, 1]:
        assert asyncio.run(call(by_code)) != aiohttp.WSMsgType.BINARY
    listener.pair()


def test_the_listener_must_have_a_trusted_certificate(listener):
    gateway = listener.dial(listener.code, trusting=False)
    assert gateway.wait(20) == 1 and "cert" in gateway.stderr.read()


def test_plain_ws_is_for_loopback_only(world):
    assert "loopback" in world.run("easel-gateway", "dial", "ws://far.invalid:1", status=1).stderr
    world.write_settings("[provider canvas]\ntype = listen\naddress = far.invalid:1\n")
    assert "loopback" in world.easel("listen", "canvas", status=1).stderr


def test_dials_without_a_network_leak_nothing(world):
    gateway = world.start("unshare", "--map-root-user", "--net", "easel-gateway", "dial",
                          "ws://127.0.0.1:1", "--pair", text=True,
                          stdin=subprocess.PIPE, stderr=subprocess.PIPE)
    gateway.stdin.write("0" * 32 + "\n")
    gateway.stdin.flush()
    assert "trying again" in gateway.stderr.readline()
    gateway.terminate()
    assert gateway.wait(20) == 0
