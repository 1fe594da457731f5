"""A throwaway certificate."""

from __future__ import annotations

import ssl
import subprocess
from pathlib import Path


def make_server_context(certificate: Path, address: str) -> ssl.SSLContext:
    """Writes a self-signed certificate for `address` and returns a context that presents it."""
    key = certificate.with_suffix(".key")
    request = "openssl req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:P-256"
    other_names = f"IP:{address},DNS:{address}" if address[0].isdigit() else f"DNS:{address}"
    names = ["-subj", f"/CN={address}", "-addext", f"subjectAltName={other_names}"]
    files = ["-keyout", str(key), "-out", str(certificate)]
    subprocess.run([*request.split(), *names, *files], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return context
