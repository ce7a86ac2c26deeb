"""Tables that are not text: workbooks and Parquet."""

import io
import itertools
from collections.abc import Iterator

lazy import pyarrow as pa
lazy import python_calamine as calamine
lazy from pyarrow import parquet

from kelpie_sem.errors import KelpieError
from kelpie_sem.kg.readers.grid import Grid

WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".ods"}

_ROWS_AT_ONCE = 2**16


def workbook_grids(content: bytes, source: str) -> Iterator[Grid]:
    """Yield each sheet that is shown. A formula gives the value that was saved with it."""
    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        shown = [
            each.name
            for each in book.sheets_metadata
            if each.visible == calamine.SheetVisibleEnum.Visible and each.typ == calamine.SheetTypeEnum.WorkSheet
        ]
        for name in shown:
            rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            margin = min((len(list(itertools.takewhile("".__eq__, map(str, row)))) for row in rows), default=0)
            yield Grid.of_rows(f"{source}, sheet {name}" if len(shown) > 1 else source, (row[margin:] for row in rows))
    except calamine.CalamineError as error:
        raise KelpieError(f"{source} is not a workbook that can be read: {error}.") from None


def parquet_grid(content: bytes, source: str) -> Grid:
    try:
        file = parquet.ParquetFile(io.BytesIO(content))
        names = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
        batches = file.iter_batches(_ROWS_AT_ONCE, columns=names)
        return Grid.of_columns(source, (batch.columns for batch in batches), names)
    except (pa.ArrowException, OSError) as error:
        raise KelpieError(f"{source} is not a Parquet file that can be read: {error}") from None
