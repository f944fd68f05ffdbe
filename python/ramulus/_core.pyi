import os


class InputError(ValueError):
    """Bad input, for which the command exits with status 2."""

class RunError(RuntimeError):
    """A run could not go on: activity ran away, or the disk is full."""

def version() -> str: ...

def check_run_file(path: str | os.PathLike) -> None: ...
