"""The egress proxy, through the host's API. Every name leads to a server on loopback."""
import base64
import json
import stat
import zipfile

import pytest

from support.wait import wait_for

KEY = "sk-the-real-key-0123456789"
DENY_ALL = {"match": {"host": "*"}, "action": {"type": "Deny"}}
# Speaks to the proxy as a program might. `ask` returns all that comes until the connection closes.
CLIENT = r"""
import os, socket, ssl, sys, urllib.parse
def dial(target=None, tls=True):
    proxy = urllib.parse.urlsplit(os.environ["https_proxy"])
    line = socket.create_connection((proxy.hostname, proxy.port))
    if target:
        line.sendall(f"CONNECT {target} HTTP/1.1\r\n\r\n".encode())
        assert line.recv(999).startswith(b"HTTP/1.1 200")
    if target and tls:
        context = ssl.create_default_context()
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        line = context.wrap_socket(line, server_hostname=target.split(":")[0])
    return line
def ask(line, text):
    line.sendall(text.replace("\n", "\r\n").encode())
    return line.makefile().read()
"""


def allow(host):
    return {"name": f"allow {host}", "match": {"host": host}, "action": {"type": "Allow"}}


def inject(host):
    secret = {"secretId": "api-key", "secretKey": "value", "format": "Key {value}"}
    header = {"operation": "Set", "name": "X-Key", "valueRef": {"secretRef": secret}}
    return {"match": {"host": host}, "action": {"type": "Transform", "headers": [header]}}


def policy(*rules):
    return {"defaultAction": "Deny", "rules": [*rules, DENY_ALL]}


class Box:
    def __init__(self, host, internet):
        self.host = host
        self.uplink = {"https_proxy": internet.proxy_url, "ca_file": str(internet.ca_file)}
        self.set_key(KEY)
        rules = policy(inject("api.test"), inject("impostor.test"), allow("plain.test"),
                       allow("*.wild.test"))
        host.create("box", egressPolicy=rules, uplink=self.uplink)

    def set_key(self, value):
        self.host.call("PUT", "/secrets/api-key", {"values": {"value": value}}).checked()

    def shell(self, line):
        return self.host.shell("box", line)

    def curl(self, arguments):
        result = self.host.execute("box", f"curl -sS {arguments}")
        return result["stdout"] + result["stderr"]

    def python(self, program):
        self.host.path("box", "/tmp/p.py").write_text(CLIENT + program)
        return self.shell("python3 /tmp/p.py")

    def set_policy(self, *rules):
        self.host.on("box", "POST", "/egresspolicy", policy(*rules)).checked()

    def decisions(self, kind):
        return self.host.on("box", "GET", "/egress-decisions").json["networkEgress"][kind]

    def wake_with(self, **uplink):
        self.host.stop("box")
        self.host.on("box", "POST", "/resume", {"uplink": uplink}).checked()


@pytest.fixture
def box(local_host, internet):
    return Box(local_host, internet)


def test_only_declared_hosts_are_reached_and_each_decision_is_kept(box, internet):
    for url in ["https://plain.test", "http://plain.test", "https://a.b.wild.test -k",
                "https://PLAIN.test.:8443 -k"]:
        assert box.curl(url) == "hello", url
    reached = len(internet.relayed)
    assert "403" in box.curl("https://other.test") and "403" in box.curl("https://xwild.test")
    refusal = box.curl("-i 'http://plain.test.other.test/path?token=1'")
    assert "x-deny-reason: plain.test.other.test:GET" in refusal and "easel egress" in refusal
    assert len(internet.relayed) == reached
    assert box.shell("tail -n +3 /proc/net/dev | cut -d: -f1").split() == ["lo"]
    denied = box.decisions("denied")
    assert [each["host"] for each in denied] == [
        "plain.test.other.test", "xwild.test", "other.test"]
    assert (denied[0]["path"], denied[0]["method"], denied[0]["scheme"]) == ("/path", "GET", "http")
    assert box.decisions("allowed")[0]["matchedRule"] == "allow plain.test"
    box.curl("'http://n[1-60].test'")
    assert [each["host"] for each in box.decisions("denied")][::49] == ["n60.test", "n11.test"]


def test_a_key_goes_to_its_own_host_alone_and_stays_outside(world, box, internet):
    assert box.curl("https://api.test -H 'x-key: placeholder' -H 'X-KEY: again'") == "hello"
    assert internet.header("x-key") == [f"Key {KEY}"]
    assert "easel sandbox authority" in box.curl("-v https://api.test")
    assert "issuer: CN=the site" in box.curl("-v https://plain.test")
    for keyless in ["http://api.test", "-p http://api.test", "-L https://api.test/away"]:
        assert box.curl(keyless) == "hello" and internet.header("x-key") == [], keyless
    assert "location: https://plain.test/" in box.curl("-i https://api.test/away").lower()
    seen = len(internet.requests)
    assert "certificate is not trusted" in box.curl("https://impostor.test")
    assert "Host header" in box.curl("https://api.test -H 'Host: plain.test'")
    assert "Host header" in box.curl("http://plain.test -H 'Host: other.test'")
    assert "opened to api.test" in box.curl("https://api.test --request-target https://plain.test/")
    assert "TRACE" in box.curl("-X TRACE https://api.test")
    box.wake_with(https_proxy=internet.proxy_url)
    assert "certificate is not trusted" in box.curl("https://api.test")
    assert len(internet.requests) == seen

    inside = box.shell("env; find /run/egress /root /tmp /workspace -type f -exec cat {} +")
    assert KEY not in inside and "PRIVATE KEY" not in inside
    assert KEY not in json.dumps([box.decisions("allowed"), box.host.sandboxes(),
                                  box.host.call("GET", "/secrets").json])
    holders = world.run("grep", "-rl", KEY, world.data, world.runtime, world.state).stdout.split()
    secrets = box.host.store.parent / "secrets"
    assert holders == [str(secrets / "api-key")]
    assert [stat.S_IMODE(path.stat().st_mode) for path in (secrets, secrets / "api-key")] == [
        0o700, 0o600]


def test_the_laptops_ca_file_enters_without_its_private_key(box):
    assert "PRIVATE KEY" not in box.shell("cat /run/egress/*.pem")


def test_keys_and_policies_change_under_a_running_program(box, internet):
    box.set_key("the-next-key")
    box.curl("https://api.test")
    assert internet.header("x-key") == ["Key the-next-key"]
    box.host.call("DELETE", "/secrets/API-key").checked()
    assert "easel secret set api-key" in box.curl("https://api.test")
    box.shell("""(until curl -fsN https://plain.test/events; do sleep 0.05; done >events) \
        </dev/null >/dev/null 2>&1 &""")
    events = box.host.path("box") / "events"
    wait_for(lambda: events.exists() and events.read_text(), "the first event")
    box.set_policy()
    wait_for(lambda: box.decisions("denied"), "the stream to be cut and tried again")
    internet.go_on.set()
    box.set_policy(allow("plain.test"))
    wait_for(lambda: events.read_text().split()[1::2] == ["first", "first", "second"], "the rest")


def test_replies_stream_and_sockets_pass(box, internet):
    # The server holds the second event back for good, so the first cannot have been buffered.
    assert box.python(r"""
line = dial("api.test:443")
line.sendall(b"GET /events HTTP/1.1\r\nHost: api.test\r\n\r\n")
print(next(each for each in line.makefile() if each.startswith("data")), end="")
line = dial("api.test:443")
line.sendall(b"GET /socket HTTP/1.1\r\nHost: api.test\r\nConnection: Upgrade\r\n"
             b"Upgrade: websocket\r\n\r\nearly\n")
answers = line.makefile()
print(next(each for each in answers if each.startswith("hi")), end="")
line.sendall(b"late\n")
print(answers.readline(), end="")
""") == "data: first\nhiEARLY\nLATE\n"
    assert internet.header("x-key") == [f"Key {KEY}"]
    assert box.shell("curl -s https://api.test/mebibytes/20 | wc -c") == f"{20 << 20}\n"


def test_bodies_arrive_whole_and_connections_are_kept(box, internet):
    box.shell("head -c 3000000 /dev/urandom >body")
    body = (box.host.path("box") / "body").read_bytes()
    for options in ["https://api.test", "http://plain.test",
                    "https://api.test -H 'Transfer-Encoding: chunked' -H Expect:"]:
        assert box.curl(f"--data-binary @/workspace/body {options}") == "hello"
        assert internet.requests[-1]["body"] == body
    internet.requests.clear()
    assert box.curl("-w %{num_connects} https://api.test/ https://api.test/ --next -sw "
                    "%{num_connects} -d x https://api.test/ https://api.test/ --next -sIo "
                    "/dev/null -w %{num_connects} https://api.test/") == "hello1hello0hello0hello00"
    ports = [each["port"] for each in internet.requests]
    # A connection that has carried a body never carries another key.
    assert len({*ports[:3]}) == 1 and len({*ports[2:]}) == 3
    for path in ["last", "last-but-one"]:
        assert box.curl(f"https://api.test/{path} https://api.test/") == "byehello"


def test_requests_that_could_be_read_two_ways_go_nowhere(box, internet):
    assert box.python(r"""
for text in ["POST / HTTP/1.1\nHost: api.test\nContent-Length: 3\nTransfer-Encoding: chunked\n\n",
             "POST / HTTP/1.1\nHost: api.test\nTransfer-Encoding: gzip, chunked\n\n",
             "GET / HTTP/1.1\nHost: api.test\nHost: plain.test\n\n",
             "GET / HTTP/1.1\nHost : api.test\n\n",
             "GET / HTTP/1.1\nHost: api.test\nA: " + "a" * 100000 + "\n\n",
             "GET / HTTP/1.1\n" + "A: a\n" * 1001 + "\n",
             "CONNECT plain.test:443 HTTP/1.1\n\n",
             "\x00\x01"]:
    print(ask(dial("api.test:443"), text).split()[1])
print(ask(dial(), "CONNECT plain.test:0 HTTP/1.1\n\n").split()[1])
print(ask(dial(), "GET http://plain.test@other.test/ HTTP/1.1\n\n").split()[1])
""").split() == ["400"] * 10
    assert internet.requests == []
    answer = box.python(r"""print(ask(dial("api.test:443"),
    "GET / HTTP/1.1\nHost: api.test\nConnection: Upgrade\nUpgrade: none\n\n"
    "GET / HTTP/1.1\nHost: plain.test\n\n"))""")
    assert "hello" in answer and "403" in answer and len(internet.requests) == 1


def test_everyday_tools_need_no_set_up(world, box, internet):
    world.run("sh", "-c", f"""git init -q source; cd source
        git -c user.name=a -c user.email=a@b commit -qm one --allow-empty
        git clone -q --bare . {internet.files}/r.git
        git -C {internet.files}/r.git update-server-info""")
    (box.host.path("box") / "get.js").write_text("""
        const [url] = process.argv.slice(2);
        fetch(url).then((reply) => reply.text()).then((text) => {
            process.stdout.write(text);
            require(url.split(":")[0]).get(url, (reply) => reply.pipe(process.stdout));
        }).catch((error) => console.log(error.cause.message));""")
    for url in ["https://api.test", "https://plain.test"]:
        assert box.shell(f"""set -e; git ls-remote {url}/r.git HEAD | cut -f2; node get.js {url}
            python3 -c 'import urllib.request as r; print(r.urlopen("{url}").read().decode())'
            """) == "HEAD\nhellohellohello\n"
    assert box.shell("node get.js http://plain.test") == "hellohello"
    assert all(("x-key" in dict(each["headers"])) for each in internet.requests
               if dict(each["headers"])["host"] == "api.test")


def test_npm_and_pip_install_into_the_home(world, box, internet):
    package = world.work / "package"
    package.mkdir()
    (package / "package.json").write_text('{"name": "a", "version": "1.0.0", "bin": {"make": "a"}}')
    (package / "a").write_text("#!/bin/sh\necho from npm\n")
    world.run("tar", "-czf", internet.files / "a.tgz", "package")
    with zipfile.ZipFile(internet.files / "b-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("b.py", "def main(): print('from pip')")
        for name, text in {"METADATA": "Metadata-Version: 2.1\nName: b\nVersion: 1\n", "RECORD": "",
                           "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
                           "entry_points.txt": "[console_scripts]\nb = b:main\n"}.items():
            wheel.writestr(f"b-1.dist-info/{name}", text)
    assert box.shell("""set -e; npm i -g https://api.test/a.tgz >&2
        pip install https://api.test/b-1-py3-none-any.whl >&2; make; b""") == "from npm\nfrom pip\n"


def test_the_laptops_proxy_is_followed_as_it_is_written(box, internet):
    box.wake_with(**{**box.uplink,
                     "https_proxy": internet.proxy_url.replace("//", "//me:p%40ss@") + "/"})
    box.wake_with(ca_file=box.uplink["ca_file"])
    box.curl("https://plain.test -U sandbox:own")
    box.curl("'http://plain.test:8080/?q' -U sandbox:own")
    password = "Basic " + base64.b64encode(b"me:p@ss").decode()
    assert internet.relayed == [
        ("plain.test:443", password), ("http://plain.test:8080/?q", password)]
    box.wake_with(https_proxy="socks5://me:password@127.0.0.1:1")
    refusal = box.curl("http://plain.test")
    assert "http://HOST:PORT" in refusal and "password" not in refusal


def test_secrets_are_checked_and_outlive_the_host(local_host):
    for name, values in [("..", {"value": "a"}), ("ab", {"value": "a"}), ("abc", None),
                         ("abc", {"v": "a\r\nb"}), ("abc", {"v": 1}), ("a" * 65, {"v": "a"})]:
        assert local_host.call("PUT", f"/secrets/{name}", {"values": values}).status == 400
    local_host.call("PUT", "/secrets/Kept", {"values": {"value": "a"}}).checked()
    local_host.end()
    assert local_host.call("GET", "/secrets").json == [{"id": "Kept"}]
    newer = local_host.store.parent / "secrets/kept"
    newer.write_text('{"version": 99}')
    assert "newer" in local_host.call("PUT", "/secrets/kept", {"values": {"v": "a"}}).json["detail"]
    assert newer.read_text() == '{"version": 99}'
