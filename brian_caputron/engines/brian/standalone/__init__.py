"""Training inside Brian2's ``cpp_standalone`` device, where no Python runs between trials.

``network`` is the model, ``program`` compiles and runs it, and ``engine`` feeds it with batches.
"""
