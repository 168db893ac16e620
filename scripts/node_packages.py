"""Install the pinned npm packages unless they are there already, or say plainly that Node is missing."""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
OLDEST_NODE = 20


def node_version() -> int:
    return int(subprocess.check_output(["node", "--print", "process.versions.node"], text=True).split(".")[0])


def add_node(version: int) -> None:
    """Put this Node beside the virtual environment's Python, where it comes first on PATH."""
    if sys.prefix == sys.base_prefix or not shutil.which("micromamba"):
        sys.exit(f"These checks need Node {version} or later, or tox and micromamba to install it.")
    home = Path(sys.prefix) / "node"
    create = ["micromamba", "create", "--yes", "--quiet", "--channel", "conda-forge", "--prefix", str(home)]
    subprocess.check_call([*create, f"nodejs={version}"])
    Path(sys.executable).with_name("node").symlink_to(home / "bin" / "node")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--node", type=int, default=OLDEST_NODE, help="the oldest Node that will do")
    oldest = parser.parse_args().node
    if not (shutil.which("node") and shutil.which("npm")):
        sys.exit(f"The TypeScript checks need Node {oldest} or later, with npm, and none is on PATH.")
    if node_version() < oldest:
        add_node(oldest)
    installed = ROOT / "node_modules" / ".package-lock.json"
    if not installed.exists() or installed.stat().st_mtime < (ROOT / "package-lock.json").stat().st_mtime:
        npm = ["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
        sys.exit(subprocess.call(npm, cwd=ROOT))


if __name__ == "__main__":
    main()
