"""The `ots` command."""

from ots_engine.cli.commands import main

__all__ = ["main"]
