"""`python -m derain_pipeline` is the `derain` command."""

from derain_pipeline.cli import main

main()
