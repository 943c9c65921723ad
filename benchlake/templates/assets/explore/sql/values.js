// Values as text. DuckDB writes every single value itself, since Arrow's script misreads several of its types
// and JavaScript's numbers and dates cannot hold others. Lists, structs and maps of those texts become JSON.

const NUMBER_TYPE = /^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|BIGNUM|FLOAT|DOUBLE|DECIMAL\(\d+,\d+\))$/;
const FINITE = /^-?\d/;
const FORMULA = /^([\t\r\n]|\s*[=+\-@＝＋－＠])/;
const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

export const isNumberType = (name) => NUMBER_TYPE.test(name);
export const isNestedType = (name) => /^(STRUCT|MAP)\(|\]$/.test(name);

/** A form is the type to which DuckDB casts a value (`cast`), and how the result is written as JSON (`json`). */
const TEXT = { cast: "varchar", json: JSON.stringify };
const BOOLEAN = { cast: "varchar", json: String };
const NUMERIC = { cast: "varchar", json: (text) => (FINITE.test(text) ? text : JSON.stringify(text)) };
/** A decimal's text is padded with zeros to its type's scale. */
export const DECIMAL = { cast: "varchar", json: (text) => text.replace(/(\.\d+?)0+$/, "$1") };

const json = (form, value) => (value === null ? "null" : form.json(value));

function objectJson(entries, formAt) {
  return `{${[...entries].map(([key, value], at) => `${JSON.stringify(key)}:${json(formAt(at), value)}`)}}`;
}

/** The form of an Arrow type. */
export function formOf(type) {
  const { Type } = globalThis.Arrow;
  switch (type.typeId) {
    case Type.List:
    case Type.FixedSizeList: {
      const item = formOf(type.children[0].type);
      return { cast: `${item.cast}[]`, json: (list) => `[${Array.from(list, (value) => json(item, value))}]` };
    }
    case Type.Struct: {
      const forms = type.children.map((field) => formOf(field.type));
      const fields = type.children.map(({ name }, at) => `"${name.replaceAll('"', '""')}" ${forms[at].cast}`);
      return { cast: `struct(${fields})`, json: (struct) => objectJson(struct, (at) => forms[at]) };
    }
    case Type.Map: {
      const item = formOf(type.valueType);
      return { cast: `map(varchar, ${item.cast})`, json: (map) => objectJson(map, () => item) };
    }
    case Type.Bool:
      return BOOLEAN;
    case Type.Int:
    case Type.Float:
      return NUMERIC;
    case Type.Decimal:
      return DECIMAL;
    default:
      return TEXT;
  }
}

/** Whether a value of this Arrow type reads right without a cast. */
export function isPlain(type) {
  const { Type } = globalThis.Arrow;
  return [Type.Utf8, Type.Int, Type.Bool, Type.Null].includes(type.typeId);
}

/** Rows of texts and nulls. `forms` has an entry for each column that is not plain text. */
export function rowsOf(batch, forms) {
  const columns = batch.schema.fields.map((_, at) => {
    return Array.from(batch.getChildAt(at), (value) => (value === null ? null : (forms[at]?.json ?? String)(value)));
  });
  return Array.from({ length: batch.numRows }, (_, row) => columns.map((column) => column[row]));
}

function csvCell(value) {
  if (value === null) return "";
  // A spreadsheet runs a cell that starts like a formula, and a model's output can start with anything.
  const text = FORMULA.test(value) && !NUMBER.test(value) ? `'${value}` : value;
  return /[",\r\n]/.test(text) || text === "" ? `"${text.replaceAll('"', '""')}"` : text;
}

export const csvLines = ({ columns, rows }) => [columns, ...rows].map((row) => `${row.map(csvCell).join(",")}\n`);
