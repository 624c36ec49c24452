"""The spiking estimators, and how each picks what its user leaves open."""
