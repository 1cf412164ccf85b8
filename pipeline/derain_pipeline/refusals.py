"""Turning bad input into one line and a non-zero status."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from derain_benchmarks.errors import DataError
from derain_models.errors import ModelError
from derain_pipeline.errors import PipelineError


@contextmanager
def one_line_errors() -> Iterator[None]:
    """Exit with the message of a refusal or of a file system fault, without a traceback."""
    try:
        yield
    except (DataError, ModelError, PipelineError, OSError) as error:
        sys.exit(f"derain: {' '.join(str(error).splitlines())}")
    except KeyboardInterrupt:
        sys.exit(130)
