// A page and its inputs are in the address, so the browser's history and bookmarks work.

import { element } from "./dom.js";

/** @param {string} page @param {Record<string, string | number | null | undefined>} inputs */
export function addressOf(page, inputs = {}) {
  const given = Object.entries(inputs).filter(([, value]) => (value ?? "") !== "");
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return query ? `#${page}?${query}` : `#${page}`;
}

/** @param {Child | Child[]} label @param {string} page @param {Parameters<typeof addressOf>[1]} inputs */
export function link(label, page, inputs = {}) {
  return element("a", { href: addressOf(page, inputs) }, label);
}

/**
 * A form's fields that are filled in. They go into the address, without a new page.
 * @param {string} page @param {HTMLFormElement} form
 * @returns {Record<string, string>}
 */
export function remember(page, form) {
  const filled = [...new FormData(form)].map(([name, value]) => [name, String(value).trim()]);
  const inputs = Object.fromEntries(filled.filter(([, value]) => value !== ""));
  history.replaceState(null, "", addressOf(page, inputs));
  return inputs;
}

/** The methods want ports and protocols' numbers as numbers. @param {Record<string, string>} inputs @returns {Params} */
export function parametersOf(inputs) {
  const typed = Object.entries(inputs).map(([name, value]) => [
    name,
    /port$|^protocol$/.test(name) && /^\d+$/.test(value) ? Number(value) : value,
  ]);
  return Object.fromEntries(typed);
}
