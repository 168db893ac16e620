"""A client that speaks HTTP/2 is told what to set, and its failure is not taken for a fault of the SDK."""

import json
import shlex
import shutil
import socket
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from stories import ROOT, lone, save


@pytest.mark.skipif(
    not (shutil.which("node") and (ROOT / "node_modules/@aws-sdk/client-bedrock-runtime").exists()),
    reason="needs the npm packages",
)
def test_the_default_client_of_aws_is_told_the_option_that_makes_it_pass(cli, tmp_path):
    driver = shlex.join(["node", str(Path(__file__).with_name("aws-driver.mjs"))])
    check = "check", "--cases", save(tmp_path / "cases", story=lone())
    ran = cli(*check, "--driver", driver, "--baseline", tmp_path / "baseline.json", "--update-baseline")
    assert ran.status == 2
    assert "speaks HTTP/2" in ran.err
    assert "requestHandler: new NodeHttpHandler()" in ran.err
    assert not (tmp_path / "baseline.json").exists()
    assert cli(*check, "--driver", f"{driver} --http1").status == 0


def test_serve_names_http2_too():
    serve = [sys.executable, "-m", "handoff_conformance", "serve", "handoff/lone-answer"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = urlsplit(json.loads(server.stdout.readline())["librarian"])
            with socket.create_connection((url.hostname, url.port)) as client:
                client.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")
                assert server.wait(60) == 2
        finally:
            server.terminate()
        assert "speaks HTTP/2" in server.stderr.read()
