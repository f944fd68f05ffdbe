"""Gives a reconstructed cell a schedule of electrode pulses in NEURON, and prints its spike count as JSON.

The dendrites are passive, the soma has Hodgkin and Huxley's channels, and CVODE chooses the steps.
The cable is cut as coarsely as ramulus cuts it, which is faster than NEURON's usual d_lambda rule.
"""

import argparse
import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from neuron import h

SEGMENT_UM = 100
REST_MV = -65
REACH_UM = 100
HALF_STRENGTH_UM = 40
NA_PER_MV = 0.002  # Makes the stronger pulses of a threshold scan fire the cell.
TAIL_MS = 100


class Cell:
    def __init__(self, swc: Path) -> None:
        self.all: list[Any]
        self.soma: list[Any]
        h.load_file("import3d.hoc")
        reader = h.Import3d_SWC_read()
        reader.quiet = 1
        reader.input(str(swc))
        h.Import3d_GUI(reader, False).instantiate(self)
        for section in getattr(self, "axon", []):  # Ramulus has no axon either.
            self.all.remove(section)
            h.delete_section(sec=section)
        for section in self.all:
            section.Ra = 100
            section.nseg = math.ceil(section.L / SEGMENT_UM)
            if section in self.soma:
                section.insert("hh")
            else:
                section.insert("pas")
                section.g_pas = 5e-5  # A time constant of 20 ms.
                section.e_pas = REST_MV

    def contacts(self, x_um: float, y_um: float) -> Iterator[tuple[float, Any]]:
        """The distance and segment of each tree's nearest point to a place given from the soma's centre."""
        outline = [(part.x3d(i), part.y3d(i)) for part in self.soma for i in range(part.n3d())]
        place = (
            x_um + sum(x for x, _ in outline) / len(outline),
            y_um + sum(y for _, y in outline) / len(outline),
        )
        for stem in [child for part in self.soma for child in part.children() if child not in self.soma]:
            points = ((section, i) for section in stem.subtree() for i in range(section.n3d()))
            distances = ((math.dist(place, (s.x3d(i), s.y3d(i))), s, i) for s, i in points)
            distance_um, section, i = min(distances, key=lambda point: point[0])
            if distance_um <= REACH_UM:
                yield distance_um, section(section.arc3d(i) / section.L)


def play_pulses(segment: Any, distance_um: float, pulses: list[list[float]]) -> list[Any]:
    """Injects (start in ms, duration in ms, amplitude in mV) pulses while the returned objects live."""
    na_per_mv = NA_PER_MV / (1 + (distance_um / HALF_STRENGTH_UM) ** 2)
    times = h.Vector([time for start, duration, _ in pulses for time in (start, start + duration)])
    currents = h.Vector([current for _, _, mv in pulses for current in (na_per_mv * abs(mv), 0)])
    clamp = h.IClamp(segment)
    clamp.dur = math.inf
    currents.play(clamp, clamp._ref_amp, times)
    return [clamp, times, currents]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("swc", type=Path)
    parser.add_argument("schedule", type=Path, help="JSON: electrodes, each with x_um, y_um and pulses")
    options = parser.parse_args()

    cell = Cell(options.swc)
    electrodes = json.loads(options.schedule.read_text())
    clamps = [
        play_pulses(segment, distance_um, electrode["pulses"])
        for electrode in electrodes
        for distance_um, segment in cell.contacts(electrode["x_um"], electrode["y_um"])
    ]
    spikes = h.Vector()
    detector = h.NetCon(cell.soma[0](0.5)._ref_v, None, sec=cell.soma[0])
    detector.threshold = -20
    detector.record(spikes)

    solver = h.CVode()
    solver.active(True)
    solver.maxorder(2)  # Faster here than the default of 5, with as many spikes.
    h.finitialize(REST_MV)
    solver.solve(max(pulse[0] for electrode in electrodes for pulse in electrode["pulses"]) + TAIL_MS)
    segments = sum(section.nseg for section in cell.all)
    print(json.dumps({"spikes": len(spikes), "contacts": len(clamps), "segments": segments}))


if __name__ == "__main__":
    main()
