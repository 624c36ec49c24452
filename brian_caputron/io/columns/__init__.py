"""What each column of a table is for, in training and afterwards."""
