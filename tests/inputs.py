"""Short ways to run the input layer, and to look at what it gives the core."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

from rtree._input import CategoryRules, Encoder, read_training

FRAMES = {
    "pandas": pd.DataFrame,
    "pandas-objects": lambda columns: pd.DataFrame(columns, dtype=object),
    "pandas-nullable": lambda columns: pd.DataFrame(columns, dtype=object).convert_dtypes(),
    "pandas-arrow": lambda columns: pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame,
    "pyarrow": pa.table,
    "pyarrow-batch": pa.record_batch,
}


def learn(X, sample_weight=None, **rules):
    y = np.zeros(X.shape[0] if hasattr(X, "shape") else len(X))
    return read_training(X, y, sample_weight, is_classification=False, rules=CategoryRules(**rules))


def encode(training, X):
    return dense(Encoder(training.schema).encode(X))


def dense(values):
    return (np.column_stack(values) if isinstance(values, list) else values).astype(float)


def assert_column(values, expected):
    np.testing.assert_array_equal(dense(values), np.array(expected, float)[:, np.newaxis])
