"""What a user would write with h5py, in place of an export or the recorder. Prints its times as JSON."""

import argparse
import json
import os
import time
from pathlib import Path

import h5py
import numpy as np
import pandas as pd


def tidy_table(group: h5py.Group) -> pd.DataFrame:
    if "timestamps" in group:
        names = {"time_ms": "timestamps", "node_id": "node_ids", "origin": "origin", "terminal": "terminal"}
        return pd.DataFrame({heading: group[name][()] for heading, name in names.items()})
    data, mapping = group["data"][()], group["mapping"]
    start, _, step = mapping["time"][()]
    cells = np.repeat(mapping["node_ids"][()], np.diff(mapping["index_pointers"][()]).astype(int))
    return pd.DataFrame(
        {
            "time_ms": np.repeat(np.round(start + step * np.arange(len(data)), 6), len(cells)),
            "node_id": np.tile(cells, len(data)),
            "element_id": np.tile(mapping["element_ids"][()], len(data)),
            "value_mv": data.ravel(),
        }
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run_file")
    parser.add_argument("table")
    parser.add_argument("output", type=Path, help="a table (.csv), or a copy of a trace's array (.h5)")
    options = parser.parse_args()
    with h5py.File(options.run_file) as run:
        array = run[options.table]["data"][()] if options.output.suffix == ".h5" else None
        start = time.perf_counter()
        if array is None:
            tidy_table(run[options.table]).to_csv(options.output, index=False)
        else:
            with h5py.File(options.output, "w") as copy:
                copy["data"] = array
    written = time.perf_counter()
    with options.output.open("rb") as file:
        os.fsync(file.fileno())
    print(json.dumps({"unsynced_seconds": written - start, "run_seconds": time.perf_counter() - start}))


if __name__ == "__main__":
    main()
