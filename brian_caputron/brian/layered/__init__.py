"""Any ``Network`` as Brian2 objects."""
