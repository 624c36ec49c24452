"""What an estimator does around a back end: check the data, choose settings, schedule trials."""
