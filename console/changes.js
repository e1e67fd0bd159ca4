// Edits one section of the configuration, or the whole of it.

import { Refusal, call, identity, isAdmin, session } from "./api.js";
import {
  box,
  button,
  choice,
  element,
  failure,
  fill,
  heading,
  labelled,
  present,
  quiet,
} from "./dom.js";
import { Editor } from "./editor.js";
import { Misspelling, layOut, locate, offsetOf } from "./json-text.js";
import { receipt, review } from "./review.js";
import { addressOf } from "./route.js";

const TYPING_MS = 300;

/** @typedef {{revision: number, original: string, text: string}} Draft */

/** @type {Map<string, Draft>} By section. They outlast a visit to another page, and a lapsed sign-in. */
const drafts = new Map();
addEventListener("beforeunload", (event) => drafts.size > 0 && event.preventDefault());
// A reader must not find what an administrator was editing, which can have secrets.
session.addEventListener("identity", () => identity() && !isAdmin() && drafts.clear());

/** @param {string} section @param {Json} empty @returns {Promise<Draft>} */
async function fetchSection(section, empty) {
  const { revision, config } = await call("config.get");
  const text = layOut(section ? (config[section] ?? empty) : config);
  return { revision, original: text, text };
}

/** Another's commit is in the way only if it changed this section. @param {string} section @param {Draft} draft @param {Json} empty */
async function rebase(section, draft, empty) {
  const newest = await fetchSection(section, empty);
  if (newest.original !== draft.original)
    throw new Error(
      `Revision ${newest.revision} has changed this since you began. Copy what you need, and discard the rest.`,
    );
  return newest.revision;
}

/** Marks what is misspelt. @param {Editor} editor @param {string} section */
function proofread(editor, section) {
  try {
    const offsets = locate(editor.area.value, section);
    editor.mark([]);
    return offsets;
  } catch (error) {
    if (!(error instanceof Misspelling)) throw error;
    editor.mark([{ offset: error.offset, message: error.message }]);
    return null;
  }
}

/** @param {Editor} editor @param {string} section @param {Draft} draft @param {Json} empty */
async function propose(editor, section, draft, empty) {
  const offsets = proofread(editor, section);
  if (!offsets) return null;
  const value = JSON.parse(editor.area.value);
  const change = {
    ...(section ? { path: section, value } : { config: value }),
    "based-on": await rebase(section, draft, empty),
  };
  try {
    return await review("Review the change", section ? "config.set" : "config.commit", change);
  } catch (error) {
    if (!(error instanceof Refusal) || error.problems.length === 0) throw error;
    const marks = error.problems.map(({ place, message }) => {
      const offset = offsetOf(offsets, place);
      return { offset, message: offset === undefined && place ? `${place}: ${message}` : message };
    });
    editor.mark(marks);
    editor.goTo(
      marks.find((mark) => mark.offset !== undefined)?.offset ?? editor.area.selectionStart,
    );
    return null;
  }
}

/** @param {HTMLElement} root @param {URLSearchParams} query @param {AbortSignal} signal */
export async function changes(root, query, signal) {
  const { properties } = await call("config.schema", {}, signal);
  const sections = Object.keys(properties)
    .filter((key) => !["$schema", "version"].includes(key))
    .sort();
  const section = sections.find((key) => key === query.get("section")) ?? "";
  const empty = properties[section]?.type === "array" ? [] : {};
  const picker = choice(
    "section",
    [["", "Everything"], ...sections.map((key) => /** @type {[string, string]} */ ([key, key]))],
    section,
  );
  const editor = new Editor("The configuration", !isAdmin());
  const [state, outcome] = [box(""), box("outcome")];
  const discard = button("Discard", () => present(outcome, () => reload().then(() => null)));
  const preview = button("Preview…", () => present(outcome, submit), "primary");
  let draft = drafts.get(section) ?? (await fetchSection(section, empty));
  let typing = 0;

  function noteEdit() {
    draft.text = editor.area.value;
    const isEdited = draft.text !== draft.original;
    if (isEdited) drafts.set(section, draft);
    else drafts.delete(section);
    discard.disabled = preview.disabled = !isEdited;
    fill(
      state,
      quiet(
        `From revision ${draft.revision}`,
        isEdited && " · edited, not committed",
        !isAdmin() && " · readers cannot edit",
      ),
    );
  }

  function show() {
    editor.area.value = draft.text;
    editor.mark([]);
    editor.follow();
    noteEdit();
  }

  async function reload() {
    draft = await fetchSection(section, empty);
    show();
  }

  async function submit() {
    clearTimeout(typing);
    const committed = await propose(editor, section, draft, empty);
    if (!committed) return null;
    drafts.delete(section);
    return [...receipt(committed), await reload().then(() => null, failure)];
  }

  picker.addEventListener(
    "change",
    () => (location.hash = addressOf("changes", { section: picker.value })),
  );
  editor.area.addEventListener(
    "keydown",
    (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && preview.click(),
  );
  editor.area.addEventListener("input", () => {
    noteEdit();
    clearTimeout(typing);
    typing = setTimeout(() => proofread(editor, section), TYPING_MS);
  });
  fill(
    root,
    heading("Changes", state, labelled("Section", picker), isAdmin() && [discard, preview]),
    outcome,
    element("div", { class: "card" }, editor.root),
  );
  show();

  const named = query.has("rule")
    ? draft.text.indexOf(`"name": ${JSON.stringify(query.get("rule"))}`)
    : -1;
  if (named >= 0) editor.goTo(named);
}
