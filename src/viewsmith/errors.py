"""The one exception that a user's input can cause."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A mistake in the user's files or options. Its message is one line that names the cause."""


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Wrap the imports of an optional part."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f'{purpose} needs {error.name}: run pip install ".[{extra}]" in viewsmith\'s folder'
        ) from error
