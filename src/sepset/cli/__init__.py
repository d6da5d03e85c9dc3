"""The `sepset` command: one module a command, on the public interface alone."""

from sepset.cli.app import main

__all__ = ["main"]
