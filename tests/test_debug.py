"""`check --debug` gives the driver the terminal."""

import os
import pty
import subprocess
import sys
import time


def test_pdb_reads_from_the_terminal_and_no_timeout_ends_the_case(cli, tmp_path):
    cli("init", "--language", "python", tmp_path)
    driver = tmp_path / "conformance/driver.py"
    driver.write_text(driver.read_text().replace("    return run\n", "    breakpoint()\n    return run\n"))
    keyboard, terminal = pty.openpty()
    words = [sys.executable, "-m", "handoff_conformance", "check", "--debug", "--timeout", "0.01"]
    words += ["--case", "handoff/lone-answer"]
    with subprocess.Popen(words, cwd=tmp_path, stdout=subprocess.PIPE, stderr=terminal, text=True) as check:
        os.close(terminal)  # so that a read fails, and does not hang, once the check has ended

        def type_after(shown, line):
            screen = b""
            while shown not in screen:
                screen += os.read(keyboard, 1000)
            time.sleep(0.05)
            os.write(keyboard, line)

        type_after(b"(Pdb)", b"p team['name']\n")
        type_after(b"'librarian'", b"continue\n")
        assert "1 passed" in check.communicate()[0]
    os.close(keyboard)
