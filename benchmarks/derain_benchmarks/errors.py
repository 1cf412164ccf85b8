"""The refusal that this package raises."""


class DataError(ValueError):
    """Bad input. The message is one line that names the file and the cause."""
