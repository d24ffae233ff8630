"""TextAttack needs an older transformers than Gradio allows, so it lives in an environment of its own."""

import os
import subprocess
import venv
from pathlib import Path

from interrolang.errors import SetupError

COMMAND = "interrolang install-textattack"
_PACKAGES = ("torch==2.13.0", "textattack==0.3.11", "transformers<5", "flair==0.15.1")
_WORKER = Path(__file__).with_name("worker.py")


def folder() -> Path:
    return Path(os.environ.get("INTERROLANG_TEXTATTACK") or "~/.cache/interrolang-textattack").expanduser()


def is_built() -> bool:
    return (folder() / "ready").exists()


def worker_command() -> list[str]:
    return [_python(), "-I", str(_WORKER)]


def build() -> None:
    """Ends with a start of the worker, at which TextAttack downloads NLTK's word lists."""
    if folder().exists() and any(folder().iterdir()) and not (folder() / "pyvenv.cfg").exists():
        raise SetupError(f"{folder()} holds other files. Name an empty folder in INTERROLANG_TEXTATTACK.")
    try:
        venv.create(folder(), with_pip=True)
        subprocess.run([_python(), "-I", "-m", "pip", "install", *_PACKAGES], check=True)
        subprocess.run([*worker_command(), "--check"], check=True, stdin=subprocess.DEVNULL)
    except (OSError, subprocess.CalledProcessError) as error:
        raise SetupError(f"TextAttack could not be set up in {folder()}. The cause is printed above.") from error
    (folder() / "ready").touch()


def _python() -> str:
    return str(folder() / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))
