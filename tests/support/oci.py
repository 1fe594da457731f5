"""Small images, and a registry on loopback to serve them."""
import contextlib
import functools
import hashlib
import io
import json
import platform
import re
import subprocess
import tarfile
from collections.abc import Sequence
from pathlib import Path

from support.build import SOURCE
from support.wait import wait_for

ARCHITECTURE = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]


@functools.cache
def debian_layer() -> bytes:
    path = subprocess.check_output([SOURCE / "tests/make-image"], text=True)
    return Path(path.strip()).read_bytes()


def layer(*entries):
    """Each entry is a name, its bytes, and further fields of its TarInfo."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, content, fields in entries:
            info = tarfile.TarInfo(name)
            info.size = len(content)
            for field, value in fields.items():
                setattr(info, field, value)
            archive.addfile(info, io.BytesIO(content))
    return packed.getvalue()


def busybox_layer():
    applets = subprocess.check_output(["busybox", "--list"], text=True).split()
    link = {"type": tarfile.SYMTYPE, "linkname": "busybox"}
    return layer(("bin/busybox", Path("/bin/busybox").read_bytes(), {"mode": 0o755}),
                 *[(f"bin/{name}", b"", link) for name in applets if name != "busybox"])


def write_layout(folder: Path, layers: list[bytes], environment: Sequence[str] = ()) -> str:
    """Writes an OCI layout with the one tag "it", and returns its reference."""
    def blob(kind, content):
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        digest = hashlib.sha256(content).hexdigest()
        (folder / "blobs/sha256" / digest).write_bytes(content)
        return {"mediaType": f"application/vnd.oci.image.{kind}", "digest": f"sha256:{digest}",
                "size": len(content)}

    (folder / "blobs/sha256").mkdir(parents=True, exist_ok=True)
    blobs = [blob("layer.v1.tar", each) for each in layers]
    config = {"architecture": ARCHITECTURE, "os": "linux", "config": {"Env": [*environment]},
              "rootfs": {"type": "layers", "diff_ids": [each["digest"] for each in blobs]}}
    manifest = blob("manifest.v1+json", {"schemaVersion": 2, "layers": blobs,
                                         "config": blob("config.v1+json", config)})
    manifest["annotations"] = {"org.opencontainers.image.ref.name": "it"}
    (folder / "index.json").write_text(json.dumps({"schemaVersion": 2, "manifests": [manifest]}))
    (folder / "oci-layout").write_text('{"imageLayoutVersion": "1.0.0"}')
    return f"oci:{folder}:it"


@contextlib.contextmanager
def registry(world):
    """Yields its address."""
    settings = world.work / "registry.yml"
    settings.write_text(json.dumps({
        "version": "0.1", "http": {"addr": "127.0.0.1:0"},
        "storage": {"filesystem": {"rootdirectory": str(world.work / "registry")}}}))
    log = world.work / "registry.log"
    with log.open("w") as output:
        server = world.start("docker-registry", "serve", settings, stdout=output, stderr=output)
    try:
        yield wait_for(lambda: re.search(r"listening on ([\d.:]+)", log.read_text()), "its port")[1]
    finally:
        server.kill()
        server.wait()
