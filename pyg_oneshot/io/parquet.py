"""A Parquet file, as a :class:`Table`."""

from itertools import chain
from typing import Any

from pyg_oneshot.errors import InputError, shown
from pyg_oneshot.io import text
from pyg_oneshot.io.decompression import check_size
from pyg_oneshot.io.tables import Table

_BATCH_ROWS = 2**16
_VALUE_BYTES = 8  # what a value counts towards the size limit, besides its text


def read_parquet(file: text.File) -> Table:
    """Return the table in ``file``, without the unnamed index that pandas may have stored."""
    import pyarrow
    import pyarrow.parquet

    try:
        reader = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(file.data))
        _check_decoded_size(file, reader.metadata)
        table = reader.read()
        table.validate(full=True)
    except InputError, MemoryError:
        raise
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        cause = shown(str(error), 200)
        raise InputError(f"{file.source} is a damaged Parquet file: {cause}") from error
    table = table.select([i for i, n in enumerate(table.column_names) if "__index_level_" not in n])
    batches = (
        zip(*map(_convert_column, batch.columns), strict=True)
        for batch in table.to_batches(_BATCH_ROWS)
    )
    return Table.from_values(
        file.source, table.column_names, chain.from_iterable(batches), "Parquet"
    )


def _convert_column(column: Any) -> list[Any]:
    from pyarrow import types

    try:
        # As text, because Python has no date before the year 1.
        return (column.cast("string") if types.is_temporal(column.type) else column).to_pylist()
    except OverflowError, ValueError:  # That is an error only in a column of labels.
        return [column.type] * len(column)


def _check_decoded_size(file: text.File, metadata: Any) -> None:
    """Refuse a file whose values exceed the size limit, without expanding its dictionaries."""
    import pyarrow
    import pyarrow.parquet

    size = 0
    page_size = 0
    binary_paths = set()
    delta_paths = set()  # Arrow cannot read these into a dictionary.
    for row_group in map(metadata.row_group, range(metadata.num_row_groups)):
        for index in range(row_group.num_columns):
            chunk = row_group.column(index)
            size += chunk.num_values * max(_VALUE_BYTES, metadata.schema.column(index).length)
            page_size += chunk.total_uncompressed_size
            if chunk.physical_type == "BYTE_ARRAY":
                binary_paths.add(chunk.path_in_schema)
                if any(encoding.startswith("DELTA") for encoding in chunk.encodings):
                    delta_paths.add(chunk.path_in_schema)
    check_size(max(size, page_size), file.source, max_bytes=text.MAX_FILE)
    reader = pyarrow.parquet.ParquetFile(
        pyarrow.BufferReader(file.data), read_dictionary=sorted(binary_paths - delta_paths)
    )
    for batch in reader.iter_batches(2**10 if delta_paths else 2**20, use_threads=False):
        size += sum(map(_count_text_bytes, batch.columns))
        check_size(size, file.source, max_bytes=text.MAX_FILE)


def _count_text_bytes(array: Any) -> int:
    """Return the total length of the strings in an Arrow array, which may be nested."""
    import pyarrow
    import pyarrow.compute

    if isinstance(array, pyarrow.ExtensionArray):
        return _count_text_bytes(array.storage)
    if pyarrow.types.is_struct(array.type):
        return sum(map(_count_text_bytes, array.flatten()))
    if pyarrow.types.is_nested(array.type):
        return _count_text_bytes(array.values)
    if not pyarrow.types.is_dictionary(array.type):
        return 0 if pyarrow.types.is_primitive(array.type) else array.nbytes
    if pyarrow.types.is_primitive(array.type.value_type):
        return 0
    lengths = pyarrow.compute.binary_length(array.dictionary).take(array.indices)
    return pyarrow.compute.sum(lengths, min_count=0).as_py()
