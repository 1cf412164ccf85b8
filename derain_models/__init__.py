"""Deraining networks and inference. Knows no data set and no DVC."""
