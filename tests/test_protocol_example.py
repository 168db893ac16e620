import json
import re
import shlex
import sys

from stories import ROOT


def messages(lines):
    return [json.loads(re.sub(r"http://[^\"]+", "URL", line)) for line in lines if line.strip()]


def test_the_exchange_on_the_drivers_page_is_the_real_one(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    starter = shlex.join([sys.executable, str(ROOT / "drivers/python/starter_driver.py")])
    cli("check", "--driver", shlex.join(["sh", "-c", f"tee in | {starter} | tee out"]), "--case", "handoff/lone-answer")
    page = (ROOT / "docs/drivers.md").read_text("utf-8")
    for mark, name in ((">", "in"), ("<", "out")):
        shown = re.findall(rf"^{mark} (\{{.*)", page, re.MULTILINE)
        assert messages(shown) == messages((tmp_path / name).read_text().splitlines()) != []
