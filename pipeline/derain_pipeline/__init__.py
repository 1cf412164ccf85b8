"""The wiring: parameters, training, stages and the command line."""
