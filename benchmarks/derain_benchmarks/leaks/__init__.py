"""Finding test backgrounds and test rain in training data."""
