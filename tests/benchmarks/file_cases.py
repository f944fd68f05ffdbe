"""The benchmark of reading morphologies."""

import tempfile
from pathlib import Path

from cases import Verdicts
from measure import Bench, peer
from report import at_least, judge


def with_copies(cell: Path, copies: int) -> str:
    """The cell with all of its neurites that many times over, on the one soma."""
    rows = [words for line in cell.read_text().splitlines() if (words := line.partition("#")[0].split())]
    soma = {row[0] for row in rows if row[1] == "1"}
    stride = max(int(row[0]) for row in rows) + 1
    lines = [" ".join(row) for row in rows if row[0] in soma]
    for copy in range(copies):
        for row in (row for row in rows if row[0] not in soma):
            own, parent = (i if i in soma or i == "-1" else int(i) + copy * stride for i in (row[0], row[6]))
            lines.append(f"{own} {' '.join(row[1:6])} {parent}")
    return "\n".join(lines) + "\n"


def swc_loading(bench: Bench) -> Verdicts:
    """Loading an SWC file, and one ten times its size, against MorphIO. Both are calls from Python."""
    if not bench.morphology.exists():
        print(f"  SKIPPED: needs {bench.morphology}; name another SWC file with --morphology")
        return
    with tempfile.TemporaryDirectory() as folder:
        large = Path(folder) / "large.swc"
        large.write_text(with_copies(bench.morphology, 10))
        for path in [bench.morphology, large]:
            commands = {name: peer("swc_loaders.py", name, str(path)) for name in ["ramulus", "MorphIO"]}
            commands["measures"] = [str(bench.program), "morph", str(path), "--json"]
            ours, theirs, measures = bench.in_turn(commands).values()
            print(
                f"  {measures['samples']:,.0f} samples: ramulus {1e3 * ours['load_seconds']:.2f} ms, "
                f"MorphIO {1e3 * theirs['load_seconds']:.2f} ms"
            )
            yield judge(f"both find {theirs['tips']:g} dendritic tips", measures["tips"] == theirs["tips"])
            yield at_least("speed against MorphIO", theirs["load_seconds"] / ours["load_seconds"], must=1)
    print("  Ramulus's time includes the file's checksum, and cutting the cell into segments.")


CASES = [swc_loading]
