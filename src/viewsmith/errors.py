"""The one exception that a user's input can cause."""


class InputError(ValueError):
    """A mistake in the user's files or options. Its message is one line that names the cause."""
