"""``CaputronCounter``'s neurons and rule, compiled."""
