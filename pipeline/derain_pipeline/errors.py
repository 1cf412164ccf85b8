"""The refusal that this package raises."""


class PipelineError(ValueError):
    """Bad input. The message is one line that names the file and the cause."""
