"""The parts of ``CaputronRegressor``."""
