"""The command line."""

from interrolang.cli.commands import main

__all__ = ["main"]
