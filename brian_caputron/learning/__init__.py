"""Objectives, their gradient, the rules that follow it, and the one schedule."""
