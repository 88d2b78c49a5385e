"""The one exception that users see."""


class InputError(Exception):
    """Bad input. The message is one line that names the file or option, and the cause."""
