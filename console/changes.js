// Edits the configuration, one section of it, or one policy.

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
import { addressOf, link } from "./route.js";
import { firewall } from "./status.js";

const TYPING_MS = 300;

/** @typedef {{section: string, rule: string | null, empty: Json, signal: AbortSignal}} Part */
/** @typedef {{revision: number, place: string, original: string, text: string}} Draft */

/** @type {Map<string, Draft>} By path. They outlast a visit to another page, and a lapsed sign-in. */
const drafts = new Map();
addEventListener("beforeunload", (event) => drafts.size > 0 && event.preventDefault());
// A reader must not find what an administrator was editing, which can have secrets.
session.addEventListener("identity", () => identity() && !isAdmin() && drafts.clear());

/** The picker makes a new page, and an arrow key must be able to go on through it. */
let isPicking = false;

/** @param {Part} part */
function pathOf({ section, rule }) {
  return rule === null ? section : `${section}/${rule}`;
}

/** @param {Part} part @returns {Promise<Draft>} */
async function fetchPart({ section, rule, empty, signal }) {
  const { revision, config } = await call("config.get", {}, signal);
  const { policies = [] } = /** @type {Rulebook} */ (config);
  const index = policies.findIndex((each) => each.name === rule);
  if (rule !== null && index < 0) throw new Error(`Revision ${revision} has no policy ${rule}.`);
  const whole = section ? (config[section] ?? empty) : config;
  const text = layOut(rule === null ? whole : /** @type {Json[]} */ (whole)[index]);
  return {
    revision,
    place: rule === null ? section : `${section}[${index}]`,
    original: text,
    text,
  };
}

/** Another's commit is in the way only if it changed this part. @param {Part} part @param {Draft} draft */
async function rebase(part, draft) {
  const newest = await fetchPart(part);
  if (newest.original !== draft.original)
    throw new Error(
      `Revision ${newest.revision} has changed this since you began. Copy what you need, and discard the rest.`,
    );
  return newest;
}

/** Marks what is misspelt. @param {Editor} editor @param {string} place */
function proofread(editor, place) {
  try {
    const offsets = locate(editor.area.value, place);
    editor.mark([]);
    return offsets;
  } catch (error) {
    if (!(error instanceof Misspelling)) throw error;
    editor.mark([{ offset: error.offset, message: error.message }]);
    return null;
  }
}

/** @param {Editor} editor @param {Part} part @param {Draft} draft */
async function propose(editor, part, draft) {
  const newest = await rebase(part, draft);
  const offsets = proofread(editor, newest.place);
  if (!offsets) return null;
  const value = JSON.parse(editor.area.value);
  const path = pathOf(part);
  const change = {
    ...(path ? { path, value } : { config: value }),
    "based-on": newest.revision,
  };
  try {
    return await review(
      "Review the change",
      path ? "config.set" : "config.commit",
      change,
      part.signal,
    );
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
  const part = { section, rule: section === "policies" ? query.get("rule") : null, empty, signal };
  const path = pathOf(part);
  const picker = choice(
    "section",
    [["", "Everything"], ...sections.map((key) => /** @type {[string, string]} */ ([key, key]))],
    section,
  );
  const editor = new Editor("The configuration", !isAdmin());
  const [state, outcome] = [box(""), box("outcome")];
  const discard = button("Discard", () => exclusively(abandon));
  const preview = button("Preview…", () => exclusively(submit), "primary");
  let draft = drafts.get(path) ?? (await fetchPart(part));
  let typing = 0;

  /** What was typed meanwhile would be lost. @param {() => Promise<Child | Child[]>} act */
  async function exclusively(act) {
    if (editor.area.readOnly) return;
    editor.area.readOnly = true;
    await present(outcome, act);
    editor.area.readOnly = false;
  }

  function noteEdit() {
    draft.text = editor.area.value;
    const isEdited = draft.text !== draft.original;
    if (isEdited) drafts.set(path, draft);
    else drafts.delete(path);
    discard.disabled = preview.disabled = !isEdited;
    fill(
      state,
      quiet(
        part.rule !== null && [
          `${part.rule}, one of `,
          link("all policies", "changes", { section }),
          " · ",
        ],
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

  /** An edit is kept, and so is the cursor if this part is as it was. */
  async function catchUp() {
    const newest = await fetchPart(part);
    if (drafts.has(path) || newest.revision < draft.revision) return null;
    draft = newest;
    if (editor.area.value === draft.text) noteEdit();
    else show();
    return null;
  }

  function abandon() {
    draft.text = draft.original;
    show();
    return catchUp();
  }

  async function submit() {
    clearTimeout(typing);
    const committed = await propose(editor, part, draft);
    if (!committed) return null;
    draft.original = draft.text;
    noteEdit();
    return [...receipt(committed), await catchUp().catch(failure)];
  }

  firewall.addEventListener("revision", () => drafts.has(path) || catchUp().catch(() => null), {
    signal,
  });
  picker.addEventListener("change", () => {
    isPicking = true;
    location.hash = addressOf("changes", { section: picker.value });
  });
  editor.area.addEventListener(
    "keydown",
    (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && preview.click(),
  );
  editor.area.addEventListener("input", () => {
    noteEdit();
    clearTimeout(typing);
    typing = setTimeout(() => proofread(editor, draft.place), TYPING_MS);
  });
  fill(
    root,
    heading("Changes", state, labelled("Section", picker), isAdmin() && [discard, preview]),
    outcome,
    element("div", { class: "card" }, editor.root),
  );
  show();
  if (isPicking) picker.focus();
  isPicking = false;
}
