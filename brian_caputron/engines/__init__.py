"""The two ways to run and train a network. Neither imports the other, so their agreement is evidence."""
