"""Tables with one row for each spike."""
