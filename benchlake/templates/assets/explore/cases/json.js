// Lays JSON text out one value a line. It works on the text, since parsing would turn 1.0 into 1, round long
// integers and drop repeated keys, and any of those can be the very reason for a verdict.

const TOKEN = /"(?:[^"\\]+|\\.)*"|[{}[\],:]|[^\s{}[\],:"]+/g;
const LONGEST = 200_000;
const DEEPEST = 40;

function isContainer(text) {
  if (text.length > LONGEST || !/^\s*[[{]/.test(text)) return false;
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** Lines of `{text, path, value}`, where only a line with a plain value has the last two. Else null. */
export function jsonLines(text) {
  if (!isContainer(text)) return null;
  const tokens = text.match(TOKEN);
  const lines = [];
  const path = [];
  let label = "";
  const add = (content, more = {}) => {
    lines.push({ text: "  ".repeat(path.length) + label + content, ...more });
    label = "";
  };
  const addValue = (value) => {
    add(value, { path: JSON.stringify(path), value: value[0] === '"' ? JSON.stringify(JSON.parse(value)) : value });
  };
  for (let at = 0; at < tokens.length; at++) {
    const [token, next] = [tokens[at], tokens[at + 1]];
    if (token === ",") {
      lines.at(-1).text += ",";
      if (typeof path.at(-1) === "number") path[path.length - 1]++;
    } else if (next === ":") {
      path[path.length - 1] = JSON.parse(token);
      label = `${token}: `;
      at++;
    } else if (token + next === "{}" || token + next === "[]") {
      addValue(token + tokens[++at]);
    } else if (token === "{" || token === "[") {
      add(token);
      if (path.push(token === "[" ? 0 : "") > DEEPEST) return null;
    } else if (token === "}" || token === "]") {
      path.pop();
      add(token);
    } else {
      addValue(token);
    }
  }
  return lines;
}

export const indented = (text) => jsonLines(text)?.map((line) => line.text).join("\n") ?? text;
