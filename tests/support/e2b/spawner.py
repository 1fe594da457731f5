"""Runs in a sandbox, and starts what the server asks for on the socket that is its input.

A request is JSON with four descriptors: the three streams, and a pipe for the id and the status.
"""
import json
import os
import signal
import socket
import subprocess
import threading


def run(request, descriptors):
    stdin, stdout, stderr, news = descriptors
    with os.fdopen(news, "w", buffering=1) as told:
        try:
            process = subprocess.Popen(request["argv"], env={**os.environ, **request["env"]},
                                       cwd=request["cwd"], stdin=stdin, stdout=stdout,
                                       stderr=stderr, start_new_session=True)
        except OSError:
            return
        finally:
            for descriptor in descriptors[:3]:
                os.close(descriptor)
        print(process.pid, file=told)
        print(process.wait(), file=told)


def main():
    requests = socket.socket(fileno=0)
    while (received := socket.recv_fds(requests, 1 << 17, 4))[0]:
        request = json.loads(received[0])
        if "kill" in request:
            os.kill(request["kill"], signal.SIGKILL)
        else:
            threading.Thread(target=run, args=(request, received[1]), daemon=True).start()


if __name__ == "__main__":
    main()
