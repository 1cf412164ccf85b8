"""One module for each `derain` verb, with `configure(parser)` and `run(arguments)`."""
