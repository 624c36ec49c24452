"""The boundary of an estimator: a user's samples are checked here, once, and trusted from here on."""
