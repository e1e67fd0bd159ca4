// The only way in which anything reaches the page. Strings become text nodes, and never markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | null | undefined>} attributes
 * @param {(Child | Child[])[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (isPresent(value)) made.setAttribute(name, value === true ? "" : String(value));
  }
  fill(made, ...children);
  return made;
}

/** @param {unknown} value */
function isPresent(value) {
  return value !== false && value !== null && value !== undefined;
}

/** @param {Element} parent @param {(Child | Child[])[]} children */
export function fill(parent, ...children) {
  const present = children.flat().filter(isPresent);
  parent.replaceChildren(...present.map((each) => (each instanceof Node ? each : String(each))));
}

/** @param {string} name @param {(Child | Child[])[]} children */
export function box(name, ...children) {
  return element("div", { class: name }, ...children);
}

/** @param {string} label @param {() => unknown} act */
export function button(label, act, kind = "") {
  const made = element("button", { type: "button", class: kind }, label);
  made.addEventListener("click", act);
  return made;
}

/** @param {() => unknown} act @param {(Child | Child[])[]} children */
export function form(act, ...children) {
  const made = element("form", {}, ...children);
  made.addEventListener("submit", (event) => {
    event.preventDefault();
    act();
  });
  return made;
}

/** @param {string} label @param {HTMLElement} control */
export function labelled(label, control) {
  return element("label", {}, element("span", {}, label), control);
}

/** @param {string} name @param {[value: string, label: string][]} choices @param {string | null} chosen */
export function choice(name, choices, chosen = null) {
  const options = choices.map(([value, label]) =>
    element("option", { value, selected: value === chosen }, label),
  );
  return element("select", { name }, options);
}

/** @param {string} title @param {(Child | Child[])[]} children */
export function card(title, ...children) {
  return element("section", { class: "card" }, element("h2", {}, title), ...children);
}

/** @param {string} title @param {(Child | Child[])[]} tools */
export function heading(title, ...tools) {
  return box("heading", element("h1", {}, title), ...tools);
}

/** @param {string} text @param {"good" | "warn" | "bad" | "plain"} tone */
export function badge(text, tone = "plain") {
  return element("span", { class: `badge ${tone}` }, text);
}

/** @param {(Child | Child[])[]} children */
export function quiet(...children) {
  return element("p", { class: "quiet" }, ...children);
}

/** @param {unknown} error */
export function failure(error) {
  return element(
    "p",
    { class: "failure", role: "alert" },
    error instanceof Error ? error.message : String(error),
  );
}

/** @param {number} share From 0 to 1. */
export function bar(share, tone = "") {
  const filled = box(tone);
  filled.style.width = `${100 * Math.min(share || 0, 1)}%`;
  return box("bar", filled);
}

/** @param {[name: string, value: Child | Child[]][]} pairs */
export function facts(pairs) {
  return element(
    "dl",
    {},
    pairs.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]),
  );
}

/**
 * @template Row
 * @param {[title: string, cell: (row: Row) => Child | Child[], kind?: string][]} columns
 * @param {Row[]} rows
 * @param {string} ifEmpty
 */
export function table(columns, rows, ifEmpty) {
  if (rows.length === 0) return quiet(ifEmpty);
  const titles = columns.map(([title, , kind]) =>
    element("th", { scope: "col", class: kind }, title),
  );
  const lines = rows.map((row) =>
    element(
      "tr",
      {},
      columns.map(([, cell, kind]) => element("td", { class: kind }, cell(row))),
    ),
  );
  return box(
    "scrolls",
    element(
      "table",
      {},
      element("thead", {}, element("tr", {}, titles)),
      element("tbody", {}, lines),
    ),
  );
}

/** @param {string} title @param {(Child | Child[])[]} children */
export function dialog(title, ...children) {
  const made = element("dialog", { "aria-label": title }, element("h2", {}, title), ...children);
  made.addEventListener("close", () => made.remove());
  document.body.append(made);
  made.showModal();
  return made;
}

/** @type {WeakMap<Element, Promise<unknown>>} */
const awaited = new WeakMap();

/**
 * Shows what `make` gives, or why it failed, unless something later is meant for that place.
 * @param {Element} place
 * @param {() => Promise<Child | Child[]>} make
 */
export async function present(place, make) {
  place.setAttribute("aria-busy", "true");
  const making = make().catch(failure);
  awaited.set(place, making);
  const made = await making;
  if (awaited.get(place) !== making) return;
  fill(place, made);
  place.removeAttribute("aria-busy");
}
