"""The refusal that this package raises."""


class ModelError(ValueError):
    """Bad input. The message is one line that names the file and the cause."""
