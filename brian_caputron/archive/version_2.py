"""Version 2 of the model file told less about the training spikes."""

from typing import Any


def completed(sections: dict[str, Any]) -> dict[str, Any]:
    """As version 3. The length of the trials is unknown, so the model reads to the end of its grid."""
    if not (spikes := sections.get("spikes")):
        return sections
    unknown = dict.fromkeys(["recording", "length", "bin_width"])
    return sections | {"spikes": spikes | unknown | {"least_length": 0.75 * spikes["earliest_end"]}}
