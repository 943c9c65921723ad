// Apache Arrow's single-file build is a classic script. This gives DuckDB's client the names that it imports.

export const { RecordBatchReader, Table, Type, tableToIPC } = globalThis.Arrow;
