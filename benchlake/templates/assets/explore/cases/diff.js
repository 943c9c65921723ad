// Marks where one text differs from others: field by field for JSON, else word by word.
// The result is a list of `{text, isMarked}` pieces.

import { jsonLines } from "./json.js";

const MOST_CELLS = 4_000_000;
const LEAST_SHARE = 0.25;
const WORD = /[\p{L}\p{N}_]+|\s+|./gsu;

/** Whether two texts are JSON with a field in common, so that marking their fields says something. */
export function shareFields(a, b) {
  const paths = new Set(jsonLines(a)?.map((line) => line.path));
  return Boolean(jsonLines(b)?.some((line) => line.path && paths.has(line.path)));
}

/** JSON's lines, with each value marked that one of the others lacks. The order of keys does not count. */
export function markedLines(text, others) {
  const signature = (line) => `${line.path}${line.value}`;
  const sets = others.map((other) => new Set(jsonLines(other).map(signature)));
  return jsonLines(text).map((line) => {
    return { ...line, isMarked: Boolean(line.path) && sets.some((set) => !set.has(signature(line))) };
  });
}

/** Which of `words` lie in a longest subsequence that they share with `others`. */
function sharedWords(words, others) {
  const width = others.length + 1;
  const lengths = new Uint32Array((words.length + 1) * width);
  for (let i = words.length - 1; i >= 0; i--) {
    for (let j = others.length - 1; j >= 0; j--) {
      const at = i * width + j;
      lengths[at] =
        words[i] === others[j] ? lengths[at + width + 1] + 1 : Math.max(lengths[at + width], lengths[at + 1]);
    }
  }
  const shared = new Set();
  for (let i = 0, j = 0; i < words.length && j < others.length; ) {
    if (words[i] === others[j]) {
      shared.add(i++);
      j++;
    } else if (lengths[(i + 1) * width + j] >= lengths[i * width + j + 1]) i++;
    else j++;
  }
  return shared;
}

/** The text, with the words marked that the other lacks. Texts that are too long or too unlike get no marks. */
export function wordPieces(text, other) {
  const [words, others] = [text, other].map((side) => side.match(WORD) ?? []);
  if (words.length * others.length > MOST_CELLS) return [{ text }];
  const shared = sharedWords(words, others);
  const sharedLength = [...shared].reduce((length, at) => length + words[at].trim().length, 0);
  if (sharedLength < LEAST_SHARE * text.length) return [{ text }];
  // Two models often write calls in different syntax. Punctuation is marked only where nothing else differs.
  const differing = words.map((_, at) => !shared.has(at));
  const changedWords = words.map((word, at) => differing[at] && /[\p{L}\p{N}]/u.test(word));
  const marks = changedWords.includes(true) ? changedWords : differing;
  const pieces = [];
  words.forEach((word, at) => {
    // What lies between two marked words is marked with them, so that a changed phrase reads as one.
    const isMarked = Boolean(marks[at] || (word !== "\n" && marks[at - 1] && marks[at + 1]));
    if (pieces.at(-1)?.isMarked === isMarked) pieces.at(-1).text += word;
    else pieces.push({ text: word, isMarked });
  });
  return pieces;
}
