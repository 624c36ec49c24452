"""Files that hold arrays, not cells of text: ``.npz`` and ``.ts``."""
