"""The client's calls for a sandbox's files, without a mount, and the records that they leave."""
import itertools
import json
import subprocess
from pathlib import Path

(PUT, CREATE, MKDIR, SYMLINK, LINK, RENAME, UNLINK, RMDIR, CHMOD, TOUCH, COMPARE, APPEND,
 WITHDRAW) = range(13)
NOTHING, VERSION, CONFLICT = range(3)
ANYTHING, ABSENT, TIMES, CONTENT, A_SYMLINK = range(5)
REPLACES, REWRITES, PATCHES = range(3)
JOURNAL = 0xABC
MTIME = 1_600_000_000_123_456_789
DONE = (0, NOTHING)


def op(number, kind, path, body=b"", **fields):
    """`seen` is the content that is expected to be displaced. `body` is bytes or a file."""
    return {"number": number, "kind": kind, "path": path, "body": body, "mode": 0o644,
            "mtime": MTIME, "expect": CONTENT if "seen" in fields else ABSENT, **fields}


def as_text(fields):
    return {name: str(value) for name, value in fields.items()}


class FilesClient:
    """`root` and `store` are the sandbox's, as this machine sees them."""

    def __init__(self, world, root, store, sandbox="box"):
        self.world, self.root, self.store, self.sandbox = world, root, store, sandbox
        self._bodies = itertools.count()
        self.start()

    def start(self):
        self.process = self.world.start(self.world.build / "files_driver", self.sandbox,
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def _with_body(self, operation):
        body = operation["body"]
        if not isinstance(body, Path):
            body = self.world.work / f"body-{next(self._bodies)}"
            body.write_bytes(operation["body"])
        return as_text({**operation, "body": body, "size": body.stat().st_size})

    def send(self, *operations, floor=1, **fields):
        print(json.dumps({**as_text({"journal": JOURNAL, "floor": floor, **fields}),
                          "operations": [*map(self._with_body, operations)]}),
              file=self.process.stdin, flush=True)

    def receive(self):
        return json.loads(self.process.stdout.readline())

    def apply(self, *operations, **fields):
        """Returns (refusal, kept) for each that was tried; `results` has the rest."""
        self.results = []
        while True:
            self.send(*operations[len(self.results):], **fields)
            reply = self.receive()
            assert not reply["failure"], reply["message"]
            self.results += reply["results"]
            if len(self.results) == len(operations) or self.results[-1]["refusal"]:
                return [(result["refusal"], result["kept"]) for result in self.results]

    def lock(self, path):
        """Gives up the last lock. Returns the refusal; `stamp` is the file's."""
        self.send(lock=path)
        reply = self.receive()
        assert not reply["failure"], reply["message"]
        self.stamp = reply["stamp"]
        return reply["refusal"]

    def kept(self, number):
        return self.store / f"kept-1/{JOURNAL:016x}-{number}"

    def all_kept(self):
        return sorted(path.read_bytes() for path in self.store.glob("kept-1/*[0-9]"))

    def lose_receipt(self, number):
        """As a crash just after the effect leaves things."""
        page = self.store / f"receipts-2/{JOURNAL:016x}-{number // 256}"
        rest, _, last = page.read_text().rpartition("\n")
        assert last.startswith(f"{number} done ")
        page.write_text(rest)
