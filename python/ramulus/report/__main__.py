"""What `ramulus report` hands over to."""

import argparse
import json
import sys

from ramulus import InputError, RunError
from ramulus.report import write_report


def main() -> int:
    parser = argparse.ArgumentParser("python -m ramulus.report", description="See `ramulus report --help`.")
    parser.add_argument("source")
    parser.add_argument("-o", "--output", dest="page")
    parser.add_argument("--format", choices=["png", "svg"], default="png")
    parser.add_argument("--force", action="store_true")
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--by", action="append", default=[])
    parser.add_argument("--measure", action="append", default=[], dest="measures")
    options = vars(parser.parse_args())
    as_json = options.pop("json")
    try:
        report = write_report(**options)
    except (InputError, RunError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    if as_json:
        print(json.dumps(report._asdict(), default=str))
        return 0
    lines = [f"Wrote {report.page}", *report.notes]
    if report.figures:
        lines.insert(
            1, f"and, in {report.folder}/, as {options['format']} and csv: {', '.join(report.figures)}"
        )
    print("\n".join(lines).encode(errors="replace").decode())
    return 0


if __name__ == "__main__":
    sys.exit(main())
