"""What ``CaputronClassifier`` picks for itself, and the published recipes."""
