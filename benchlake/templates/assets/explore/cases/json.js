// Lays JSON text out one value a line. It works on the text, since parsing would turn 1.0 into 1, round long
// integers and drop repeated keys, and any of those can be the very reason for a verdict.

const TOKEN = /"(?:[^"\\]+|\\.)*"|[{}[\],:]|[^\s{}[\],:"]+/g;
const LONGEST = 200_000;
const DEEPEST = 40;
const SHORT_LIST_TOKENS = 13;

function isContainer(text) {
  if (text.length > LONGEST || !/^\s*[[{]/.test(text)) return false;
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** The tokens of an empty object, or of a short list of plain values, that starts here. Else null. */
function shortContainer(tokens, at) {
  if (tokens[at] === "{") return tokens[at + 1] === "}" ? ["{", "}"] : null;
  if (tokens[at] !== "[") return null;
  const ahead = tokens.slice(at, at + SHORT_LIST_TOKENS);
  const end = ahead.findIndex((token, index) => index > 0 && /^[[\]{]/.test(token));
  return ahead[end] === "]" ? ahead.slice(0, end + 1) : null;
}

/** Lines of `{depth, text, path, value}`, where only a line with a whole value has the last two. Else null. */
export function jsonLines(text) {
  if (!isContainer(text)) return null;
  const tokens = text.match(TOKEN);
  const lines = [];
  const path = [];
  let label = "";
  const add = (content, more = {}) => {
    lines.push({ depth: path.length, text: label + content, ...more });
    label = "";
  };
  const addValue = (parts) => {
    const value = parts.map((part) => (part[0] === '"' ? JSON.stringify(JSON.parse(part)) : part)).join("");
    add(parts.map((part) => (part === "," ? ", " : part)).join(""), { path: JSON.stringify(path), value });
  };
  for (let at = 0; at < tokens.length; at++) {
    const [token, next] = [tokens[at], tokens[at + 1]];
    const leaf = shortContainer(tokens, at);
    if (token === ",") {
      lines.at(-1).text += ",";
      if (typeof path.at(-1) === "number") path[path.length - 1]++;
    } else if (next === ":") {
      path[path.length - 1] = JSON.parse(token);
      label = `${token}: `;
      at++;
    } else if (leaf) {
      addValue(leaf);
      at += leaf.length - 1;
    } else if (token === "{" || token === "[") {
      add(token);
      if (path.push(token === "[" ? 0 : "") > DEEPEST) return null;
    } else if (token === "}" || token === "]") {
      path.pop();
      add(token);
    } else {
      addValue([token]);
    }
  }
  return lines;
}
