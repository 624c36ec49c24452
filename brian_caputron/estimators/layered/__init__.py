"""What `CaputronNetwork` does around a back end: choose a recipe, draw the start, schedule the batches."""
