"""The scripts that run by name."""

from importlib import resources
from pathlib import Path


def shipped_scripts() -> dict[str, Path]:
    folder = Path(str(resources.files("interrolang.data"))) / "studies"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}
