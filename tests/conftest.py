import os
from pathlib import Path

import pytest
from hypothesis import settings

from derain_pipeline.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=20, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data sets."""
    if not os.environ.get("DERAIN_DATA"):
        pytest.skip("DERAIN_DATA is not set")
    return Path(os.environ["DERAIN_DATA"])


@pytest.fixture
def derain(capsys):
    """Run the command in this process, and give its status, standard output and standard error."""

    def run(*arguments):
        status, message = 0, ""
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status, message = (1, f"{stop.code}\n") if isinstance(stop.code, str) else (stop.code, "")
        captured = capsys.readouterr()
        return status, captured.out, captured.err + message

    return run
