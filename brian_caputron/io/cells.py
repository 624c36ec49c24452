"""Users' text as a cell of a CSV file. Exported scripts get a copy of this function's source."""

import re


def as_cell(text: str) -> str:
    """A CSV cell that no spreadsheet runs as a formula, whichever separator it takes the file to have."""
    is_number = re.fullmatch(r"[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?", text)
    if text.lstrip().startswith(("=", "+", "-", "@")) and not is_number:
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if re.search(r'[,;"\t\r\n]|^$', text) else text
