"""Data sets of the Hugging Face Hub, and folders laid out like them."""

from typing import Any


def with_label_names(dataset: Any) -> Any:
    """A data set as an Arrow table, with names for the numbers of its classes, and none for -1."""
    import pyarrow

    table = dataset.with_format("arrow")[:]
    for name, feature in dataset.features.items():
        if names := getattr(feature, "names", None):
            spelt = [dict(enumerate(names)).get(number) for number in table[name].to_pylist()]
            table = table.set_column(table.column_names.index(name), name, pyarrow.array(spelt))
    return table
