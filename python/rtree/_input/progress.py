"""The progress bar that `verbose` asks for."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(verbose: int, total: int, unit: str) -> Iterator[Callable[[int], object] | None]:
    """Gives a function that advances the bar, or None if there is to be no bar."""
    if not verbose:
        yield None
        return
    # Imported late: in a notebook this loads the widgets, which a quiet fit should not wait for.
    from tqdm.auto import tqdm

    with tqdm(total=total, unit=unit) as bar:
        yield bar.update
