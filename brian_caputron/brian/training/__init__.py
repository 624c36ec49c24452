"""Teaching the blocks of a user's own script: when the trials are, what they reset, and what learns."""
