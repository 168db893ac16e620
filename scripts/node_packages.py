"""Install the pinned npm packages unless they are there already, or say plainly that Node is missing."""

import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
OLDEST_NODE = 20


def main() -> None:
    if not (shutil.which("node") and shutil.which("npm")):
        sys.exit(f"The TypeScript checks need Node {OLDEST_NODE} or later, with npm, and none is on PATH.")
    version = subprocess.check_output(["node", "--print", "process.versions.node"], text=True).strip()
    if int(version.split(".")[0]) < OLDEST_NODE:
        sys.exit(f"The TypeScript checks need Node {OLDEST_NODE} or later, and this is {version}.")
    installed = ROOT / "node_modules" / ".package-lock.json"
    if not installed.exists() or installed.stat().st_mtime < (ROOT / "package-lock.json").stat().st_mtime:
        npm = ["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
        sys.exit(subprocess.call(npm, cwd=ROOT))


if __name__ == "__main__":
    main()
