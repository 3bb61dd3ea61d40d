import os
import re
import signal
import smtplib
import subprocess
import sys
import zipfile
from pathlib import Path

from tests.gateway.support import Recipient
from tests.rig.mail import OUTSIDER, SENDER, message
from tests.rig.tools import wait_for

ROOT = Path(__file__).parents[2]


def test_the_wheel_runs_the_demo_in_an_empty_folder(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "installed")
    (tmp_path / "empty").mkdir()
    said = tmp_path / "said"
    command = [sys.executable, "-m", "mailweir", "demo", "--listen", "127.0.0.1:0", "--data-dir", tmp_path / "data"]
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "installed")}
    with said.open("w") as output:
        demo = subprocess.Popen(command, cwd=tmp_path / "empty", env=environment, stdout=output)
    try:
        port = wait_for(lambda: re.search(r"listening on 127.0.0.1:(\d+)", said.read_text()), "the demo", 60)[1]
        outcomes = re.findall("PASSED|HELD|BLOCKED|STORED", said.read_text())
        assert outcomes == ["PASSED", "HELD", "BLOCKED", "HELD", "STORED"]
        assert "mistyped-recipient" in said.read_text()
        link = wait_for(lambda: re.search(r"http\S+/p/\S+", said.read_text()), "the link")[0]
        ines = Recipient(None, "", link)
        ines.post(do="code")
        code = wait_for(lambda: re.search(r"Your code is (\d+)", said.read_text()), "the code")[1]
        assert "cards.csv" in ines.post(do="open", code=code).text
        assert "console_url" not in said.read_text()
        with smtplib.SMTP("127.0.0.1", int(port), "client.test") as client:
            client.sendmail(SENDER, [OUTSIDER], raw := message())
        assert any(file.read_bytes().endswith(raw) for file in (tmp_path / "data/inbox").iterdir())
        with smtplib.SMTP("127.0.0.1", int(port), "client.test") as client:
            client.sendmail(SENDER, ["bo@gmial.com", "bo@corp.example"], message())
        each = "HELD    for bo@gmial.com\n  PASSED  for bo@corp.example\n"
        wait_for(lambda: each in said.read_text(), "each recipient's own outcome")
    finally:
        demo.send_signal(signal.SIGINT)
        assert demo.wait(60) == 0
