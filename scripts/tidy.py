"""Runs clang-tidy on C++ sources in parallel, skipping those that have passed as they now stand."""

import argparse
import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DATABASE = ROOT / "build-lint" / "compile_commands.json"
STAMPS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ramulus" / "clang-tidy"
TIDY = ["clang-tidy-22", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", f"-p={DATABASE.parent}"]


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def compile_commands() -> dict[Path, str]:
    return {Path(entry["file"]).resolve(): entry["command"] for entry in json.loads(DATABASE.read_text())}


def files_read() -> dict[Path, list[str]]:
    """For each source, itself and every header that it includes, the system's too."""
    scan = output_of("clang-scan-deps-22", f"-compilation-database={DATABASE}", "-format=experimental-full")
    commands = [command for unit in json.loads(scan)["translation-units"] for command in unit["commands"]]
    return {Path(command["input-file"]).resolve(): command["file-deps"] for command in commands}


@cache
def checksum(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def stamp_for(settings: str, command: str, files: list[str]) -> Path:
    """A name for all that clang-tidy's verdict depends on. It is the same in every checkout."""
    inputs = "\n".join([*TIDY, settings, command, *(f"{path} {checksum(path)}" for path in sorted(files))])
    return STAMPS / hashlib.sha256(inputs.replace(str(ROOT), "").encode()).hexdigest()


def passes(source: Path, stamp: Path) -> bool:
    result = subprocess.run([*TIDY, source], check=False, capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout + result.stderr, end="", flush=True)
        return False
    stamp.touch()
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+", type=lambda text: Path(text).resolve())
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    arguments = parser.parse_args()

    commands = compile_commands()
    files = files_read()
    # The build compiles several sources as one file, and so does this.
    wanted = {str(source) for source in arguments.sources}
    units = [unit for unit in files if wanted.intersection(files[unit])]
    if unbuilt := wanted.difference(*(files[unit] for unit in units)):
        sys.exit(f"No target builds these, so they cannot be linted: {' '.join(sorted(unbuilt))}")

    settings = output_of(*TIDY, "--version") + output_of(*TIDY, "--dump-config")
    precompiled = [path for source in files if source.name.startswith("cmake_pch") for path in files[source]]
    settings += " ".join(map(checksum, sorted(precompiled)))
    stamps = {source: stamp_for(settings, commands[source], files[source]) for source in units}
    changed = {source: stamp for source, stamp in stamps.items() if not stamp.exists()}

    STAMPS.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        failed = list(pool.map(passes, changed.keys(), changed.values())).count(False)
    print(f"clang-tidy: {len(changed)} checked, {failed} failed, {len(stamps) - len(changed)} unchanged")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
