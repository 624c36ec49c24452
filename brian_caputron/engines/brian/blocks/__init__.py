"""Inputs, Tempotrons and synapses as Brian2 objects, and any ``Network`` made of them."""
