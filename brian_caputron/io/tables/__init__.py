"""From a text file or a workbook to a table of text: its header, its rows, and its columns' values."""
