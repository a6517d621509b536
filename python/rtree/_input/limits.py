"""The largest inputs that are accepted. docs/data.md lists them for users."""

MAX_ROWS = 2**31 - 1
MAX_FEATURES = 2**24
MAX_CLASSES = 2**16
# Level codes, and the code of the pool after them, are exact in float32.
MAX_LEVELS = 2**24 - 1
# ID3 and C4.5 store a node for every level at every test of a category.
MAX_BRANCHES = 2**16


def check_limit(count: int, limit: int, what: str, things: str, fix: str) -> None:
    """Refuses `count` `things` in `what` if that is over the limit."""
    if count > limit:
        raise ValueError(f"{what} has {count:,} {things}, but the limit is {limit:,}; {fix}")
