import http.client
import json
import os
import socket
import subprocess
import sys
import time
from contextlib import closing, suppress

import pytest

from edgeleaf.ui import launch

# Stops every use of the network but this computer's own before it starts, and writes it down.
WATCHED = """
import atexit, json, sys

attempts = []

def watch(event, arguments):
    if event in ("socket.bind", "socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event == "socket.getaddrinfo":
        host = arguments[0]
    else:
        return
    if host not in ("127.0.0.1", "::1", "localhost"):
        attempts.append(host)
        raise OSError("not this computer")

def record():
    from streamlit import config

    names = ("browser.gatherUsageStats", "theme.font", "server.enableCORS")
    with open("seen.json", "w") as file:
        json.dump({"attempts": attempts, "options": [config.get_option(name) for name in names]}, file)

sys.addaudithook(watch)
atexit.register(record)
from edgeleaf.cli import main
main()
"""
OWN_SETTINGS = """
server.enableCORS = false
server.allowedHosts = ["*"]
browser.gatherUsageStats = true
theme.font = "serif"
"""


def handshake(port, host, origin):
    """The status that a browser's WebSocket gets from the server on this computer."""
    headers = {"Host": host, "Origin": origin, "Connection": "Upgrade", "Upgrade": "websocket"}
    headers |= {"Sec-WebSocket-Version": "13", "Sec-WebSocket-Key": "A" * 22 + "=="}
    with closing(http.client.HTTPConnection(launch.ADDRESS, port, timeout=60)) as connection:
        connection.request("GET", "/_stcore/stream", headers=headers)
        return connection.getresponse().status


@pytest.mark.skipif(sys.platform == "win32", reason="needs a signal that lets the server finish")
def test_the_server_stays_on_this_computer_whatever_the_users_settings_say(tmp_path):
    (tmp_path / ".streamlit").mkdir()
    (tmp_path / ".streamlit" / "config.toml").write_text(OWN_SETTINGS)
    own = {"HOME": str(tmp_path), "STREAMLIT_SERVER_ADDRESS": "0.0.0.0", "STREAMLIT_THEME_FONT": "monospace"}
    with socket.create_server((launch.ADDRESS, 0)) as trial:
        port = trial.getsockname()[1]
    command = [sys.executable, "-c", WATCHED, "ui", "--port", str(port)]
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | own, stdin=subprocess.DEVNULL) as server:
        try:
            here, status = f"localhost:{port}", None
            while status is None and server.poll() is None:
                time.sleep(0.1)
                with suppress(ConnectionRefusedError):
                    status = handshake(port, here, f"http://{here}")
            assert status == 101
            assert handshake(port, here, "http://other.invalid") == 403
            assert handshake(port, "other.invalid", "http://other.invalid") == 403
        finally:
            server.terminate()
    seen = json.loads((tmp_path / "seen.json").read_bytes())
    assert seen["attempts"] == []
    usage_stats, font, checks_origins = seen["options"]
    assert not usage_stats and checks_origins and font not in ("serif", "monospace")


def test_without_streamlit_the_message_names_the_extra(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "streamlit", None)
    done = cli("ui")
    assert done.code == 2 and "[ui]" in done.err


def test_mistakes_are_refused_before_the_server_starts(cli, tmp_path):
    with socket.create_server((launch.ADDRESS, 0)) as taken:
        mistakes = {
            "another with --port": ["--port", taken.getsockname()[1]],
            "does not exist": ["--locator", tmp_path / "gone.onnx"],
            "not a run folder": [tmp_path],
        }
        for message, arguments in mistakes.items():
            done = cli("ui", *arguments)
            assert done.code == 2 and message in done.err
