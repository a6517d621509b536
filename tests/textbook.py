"""The tables that textbooks work by hand."""

import pandas as pd


def _table(target, **columns):
    table = pd.DataFrame(
        {name: v.split() if isinstance(v, str) else v for name, v in columns.items()}
    )
    return table, table.pop(target)


def tennis(numeric=False):
    """Quinlan's play-tennis table, with temperature and humidity as levels or as numbers."""
    X, y = _table(
        "play",
        outlook="sunny sunny overcast rainy rainy rainy overcast sunny sunny rainy sunny overcast "
        "overcast rainy",
        temperature="hot hot hot mild cool cool cool mild cool mild mild mild hot mild",
        humidity="high high high high normal normal normal high normal normal normal high normal "
        "high",
        windy=[bool(int(digit)) for digit in "01000110001101"],
        play="no no yes yes yes no yes no yes yes yes yes yes no",
    )
    if numeric:
        X["temperature"] = [85, 80, 83, 70, 68, 65, 64, 72, 69, 75, 75, 72, 81, 71]
        X["humidity"] = [85, 90, 86, 96, 80, 70, 65, 95, 70, 80, 70, 90, 75, 91]
    return X, y


def credit():
    return _table(
        "credit",
        savings="hi lo hi lo hi lo lo",
        assets="hi hi hi lo lo lo lo",
        salary=[20, 25, 30, 35, 40, 45, 50],
        credit="G B G B G B G",
    )


def xyz():
    return _table("kind", X=[1, 1, 0, 1], Y=[1, 1, 0, 0], Z=[1, 0, 1, 0], kind="I I II II")
