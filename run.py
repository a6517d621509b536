"""Sets up `.venv`, builds rtree into it, and runs one of the project's jobs.

    python run.py demo               train and print a tree
    python run.py test [ARGS]        all tests, Rust and Python; ARGS go to pytest
    python run.py lint               rustfmt, clippy, ruff and mypy
    python run.py bench [NAME ARGS]  the benchmark benches/NAME.py; by default `speed`

It needs only Python 3.11+ and Rust.
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def call(*command: str | Path) -> None:
    environment = os.environ | {"PYO3_PYTHON": str(PYTHON)}
    if status := subprocess.call(command, cwd=ROOT, env=environment):
        sys.exit(status)


def module(*arguments: str) -> None:
    call(PYTHON, "-m", *arguments)


def install(*groups: str) -> None:
    print("Installing rtree into .venv; the first build takes a minute or two.", flush=True)
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True)
    pip = ("pip", "install", "--quiet", "--disable-pip-version-check")
    module(*pip, "pip>=25.1")  # for dependency groups
    module(*pip, "--editable", ".", *(f"--group={group}" for group in groups))


def demo() -> None:
    install()
    call(PYTHON, "examples/first_tree.py")


def test(*arguments: str) -> None:
    install("test")
    call("cargo", "test", "--locked")
    module("pytest", *arguments)


def lint() -> None:
    install("test", "lint")
    call("cargo", "fmt", "--check")
    call("cargo", "clippy", "--locked", "--all-targets", "--all-features", "--", "-D", "warnings")
    module("ruff", "format", "--check")
    module("ruff", "check")
    module("mypy")


def bench(name: str = "speed", *arguments: str) -> None:
    install("test", "bench")
    call(PYTHON, f"benches/{name}.py", *arguments)


JOBS = {"demo": demo, "test": test, "lint": lint, "bench": bench}

if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in JOBS:
        sys.exit(__doc__)
    JOBS[sys.argv[1]](*sys.argv[2:])
