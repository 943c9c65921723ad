// Arrow's values as plain ones, and plain values as text and CSV.

function plain(value, type) {
  const { Type } = globalThis.Arrow;
  if (value == null) return null;
  switch (type.typeId) {
    case Type.Timestamp:
      return new Date(Number(value)).toISOString().replace("T", " ").replace(/(\.000)?Z$/, "");
    case Type.Date:
      return new Date(value).toISOString().slice(0, 10);
    case Type.List:
    case Type.FixedSizeList:
      return Array.from(value, (item) => plain(item, type.children[0].type));
    case Type.Struct:
      return Object.fromEntries([...value].map(([name, item], at) => [name, plain(item, type.children[at].type)]));
    case Type.Map:
      return Object.fromEntries([...value].map(([key, item]) => [key, plain(item, type.valueType)]));
    default:
      return typeof value === "bigint" && Number.isSafeInteger(Number(value)) ? Number(value) : value;
  }
}

export function rowsOf(batch) {
  const columns = batch.schema.fields.map((field, at) => {
    return Array.from(batch.getChildAt(at), (value) => plain(value, field.type));
  });
  return Array.from({ length: batch.numRows }, (_, row) => columns.map((column) => column[row]));
}

export const isNumber = (value) => typeof value === "number" || typeof value === "bigint";

export function asText(value) {
  if (value === null) return "";
  if (typeof value !== "object") return String(value);
  return JSON.stringify(value, (_, item) => (typeof item === "bigint" ? String(item) : item));
}

function csvCell(value) {
  let text = asText(value);
  // A spreadsheet runs a cell that starts like a formula, and a model's output can start with anything.
  if (typeof value === "string" && /^[=+\-@\t\r]/.test(text)) text = `'${text}`;
  return /[",\r\n]/.test(text) || value === "" ? `"${text.replaceAll('"', '""')}"` : text;
}

export const csvLines = ({ columns, rows }) => [columns, ...rows].map((row) => `${row.map(csvCell).join(",")}\n`);
