"""The script `ramulus-python MODULE ...`, by which the command reaches the parts that are in Python."""

import runpy
import sys


def main() -> None:
    if len(sys.argv) < 2 or not sys.argv[1].isidentifier():
        sys.exit("This is a helper of the command `ramulus`. Try `ramulus --help`.")
    try:
        runpy.run_module(f"ramulus.{sys.argv.pop(1)}", run_name="__main__", alter_sys=True)
    except ModuleNotFoundError as error:
        sys.exit(f"error: {error}; install it with `{sys.executable} -m pip install {error.name}`")
    except KeyboardInterrupt:
        sys.exit("error: interrupted before the end")
