"""Imports the libraries that only some exports need."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_package(package: str) -> Iterator[None]:
    """Names the install command if an import inside fails."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"this export needs {package}; install it with: pip install {package}", name=error.name
        ) from error
