"""Version 2 of the model file told less about the training spikes."""

from typing import Any


def completed(sections: dict[str, Any]) -> dict[str, Any]:
    """As version 3. The length of the trials is unknown, so the model reads to the end of its grid."""
    if not (spikes := sections.get("spikes")):
        return sections
    grid, end = sections["settings"].get("grid"), spikes["earliest_end"]
    was_cut = grid is not None and grid.steps * grid.dt < end  # so late spikes are no sign of a fault
    added = {"length": grid.steps * grid.dt if was_cut else None, "least_length": 0.75 * end}
    return sections | {"spikes": spikes | added | {"recording": None, "bin_width": None}}
