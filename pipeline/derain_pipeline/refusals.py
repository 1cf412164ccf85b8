"""Turning bad input into one line and a non-zero status."""

import os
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
        sys.stdout.flush()
    except BrokenPipeError:  # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except (DataError, ModelError, PipelineError, OSError) as error:
        sys.exit(f"derain: {' '.join(str(error).splitlines())}")
    except KeyboardInterrupt:
        sys.exit(130)
