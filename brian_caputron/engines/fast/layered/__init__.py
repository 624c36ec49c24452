"""The compiled simulator of any network, and the rule of layered ones."""
