// JSON as text that people edit: laid out as they would, and with the line of every place in it.

const WIDTH = 96;
const TOKEN =
  /[ \t\r\n]*("(?:[^"\\\p{Cc}]|[\x7f-\x9f]|\\["\\/bfnrt]|\\u[\da-fA-F]{4})*"|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null|[^]|$)/uy;
const MOST_DEPTH = 64;

/** @param {Json} value @returns {string} */
function inline(value) {
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(inline).join(", ")}]`;
  return `{${Object.entries(value)
    .map(([key, part]) => `${JSON.stringify(key)}: ${inline(part)}`)
    .join(", ")}}`;
}

/** What fits on a line stays on one. @param {Json} value @returns {string} */
export function layOut(value, indent = "") {
  const short = inline(value);
  if (
    value === null ||
    typeof value !== "object" ||
    short.length <= (indent ? WIDTH - indent.length : 2)
  )
    return short;
  const inner = `${indent}  `;
  const lines = Object.entries(value).map(
    ([key, part]) =>
      inner + (Array.isArray(value) ? "" : `${JSON.stringify(key)}: `) + layOut(part, inner),
  );
  return Array.isArray(value)
    ? `[\n${lines.join(",\n")}\n${indent}]`
    : `{\n${lines.join(",\n")}\n${indent}}`;
}

export class Misspelling extends Error {
  /** @param {string} message @param {number} offset */
  constructor(message, offset) {
    super(message);
    this.offset = offset;
  }
}

/**
 * Where each value starts, by its place as the daemon names it: policies[3].source[0]. JSON.parse
 * tells neither that nor of a repeated key, which it would drop unseen.
 * @param {string} text @param {string} top The place of the whole text.
 * @returns {Map<string, number>} @throws {Misspelling}
 */
export function locate(text, top) {
  const offsets = new Map();
  let [token, offset] = ["", 0];

  function advance() {
    const taken = token;
    token = TOKEN.exec(text)?.[1] ?? "";
    offset = TOKEN.lastIndex - token.length;
    return taken;
  }

  /** @param {string} wanted @returns {never} */
  function fail(wanted) {
    throw new Misspelling(
      token === '"'
        ? "this text lacks its closing quote, or has a wrong escape"
        : `expected ${wanted}`,
      offset,
    );
  }

  /** @param {string} place @param {Set<string>} keys */
  function key(place, keys) {
    if (token.length < 2 || !token.startsWith('"')) fail("a key in double quotes");
    const name = JSON.parse(token);
    if (keys.has(name)) throw new Misspelling(`the key ${token} is repeated`, offset);
    keys.add(name);
    advance();
    if (token !== ":") fail("a colon");
    advance();
    return place ? `${place}.${name}` : name;
  }

  /** @param {string} place @param {number} depth */
  function value(place, depth) {
    const end = { "{": "}", "[": "]" }[token];
    const keys = new Set();
    offsets.set(place, offset);
    if (!end && !/^(".|-?\d|true|false|null)/s.test(token)) fail("a value");
    if (depth > MOST_DEPTH) fail("less nesting");
    advance();
    for (let index = 0; end && token !== end; index++) {
      if (index > 0 && token !== ",") fail(`a comma or ${end}`);
      if (index > 0) advance();
      value(end === "]" ? `${place}[${index}]` : key(place, keys), depth + 1);
    }
    if (end) advance();
  }

  TOKEN.lastIndex = 0;
  advance();
  value(top, 0);
  if (token !== "") fail("the end");
  return offsets;
}

/** A key that is missing is shown at what should hold it. @param {Map<string, number>} offsets @param {string} place */
export function offsetOf(offsets, place) {
  for (let end = place.length; end > 0; end--) {
    if (/^$|[.[]/.test(place.charAt(end)) && offsets.has(place.slice(0, end)))
      return offsets.get(place.slice(0, end));
  }
  return offsets.get("");
}
