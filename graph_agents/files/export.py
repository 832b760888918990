"""Tables written for people to open in a spreadsheet."""

import polars as pl

from graph_agents.files.saving import PathLike, atomic_path

_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_HARMLESS = r"^[+\-@][\w.\-@]*$"  # -3 and @alice can call nothing, and ids must come back whole


def write_csv(path: PathLike, frame: pl.DataFrame) -> None:
    """Write UTF-8 CSV, all or nothing. Text that would run as a formula gets a leading `'`."""
    safe = frame.with_columns(
        _inert(pl.col(pl.String, pl.Categorical, pl.Enum).cast(pl.String)).name.keep()
    )
    safe.columns = pl.select(_inert(pl.lit(pl.Series(frame.columns)))).to_series().to_list()
    with atomic_path(path) as temporary:
        safe.write_csv(
            temporary,
            compression="gzip" if str(path).endswith(".gz") else "uncompressed",
            check_extension=False,
        )


def _inert(text: pl.Expr) -> pl.Expr:
    runs = text.str.contains(_FORMULA) & ~text.str.contains(_HARMLESS)
    return pl.when(runs).then(text.str.replace("^", "'")).otherwise(text)
