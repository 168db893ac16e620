"""Runs a command as far as possible as Windows would: under its name, and without what only POSIX has."""

import enum
import os
import signal
import sys
import warnings
from contextlib import nullcontext
from importlib import import_module

_MODULES = "fcntl grp pty pwd resource termios tty"
_OF_OS = (
    "O_DIRECTORY O_NOFOLLOW O_NONBLOCK chown fchmod fork getegid geteuid getgid getpgid getuid killpg mkfifo "
    "register_at_fork sched_getaffinity setsid sysconf uname"
)
_SIGNALS_OF_WINDOWS = {"SIGABRT", "SIGFPE", "SIGILL", "SIGINT", "SIGSEGV", "SIGTERM"}

import_module("psutil")  # its code for Linux needs some of these modules
sys.modules.update(dict.fromkeys(_MODULES.split()))
# These choose their own code by the platform, and their code for Windows cannot run here.
with warnings.catch_warnings(action="ignore"):
    for name in ("aiohttp.web", "asyncio", "deepdiff", "filelock", "rich.console", "subprocess", "zoneinfo"):
        import_module(name)
vars(sys.modules["filelock"])["FileLock"] = nullcontext  # it calls Windows itself

for name in vars(os).keys() & _OF_OS.split():
    delattr(os, name)
for name in signal.Signals.__members__.keys() - _SIGNALS_OF_WINDOWS:
    delattr(signal, name)
signal.Signals = enum.IntEnum("Signals", {name: getattr(signal, name) for name in _SIGNALS_OF_WINDOWS})
del sys.modules["asyncio"].SelectorEventLoop.add_signal_handler  # leaves the base class's, which raises
sys.platform = "win32"
warnings.filterwarnings("error", category=EncodingWarning, module="handoff_conformance")

raise SystemExit(import_module("handoff_conformance.cli").main())
