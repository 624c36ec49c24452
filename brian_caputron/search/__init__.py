"""Particle swarm search, the trainings behind it, and the journal that lets them resume."""

from brian_caputron.search.estimator import SwarmSearchCV

__all__ = ["SwarmSearchCV"]
