// Every change is previewed, and then committed on the very revision that the preview saw.

import { call } from "./api.js";
import {
  badge,
  box,
  button,
  choice,
  dialog,
  element,
  form,
  labelled,
  present,
  quiet,
  table,
} from "./dom.js";
import { count, counted, flow } from "./format.js";
import { layOut } from "./json-text.js";

const MOST_CHANGES = 200;
const MOST_LINES = 40;
const MOST_LISTED = 10;
/** @type {[string, string][]} */
const TIMERS = [
  ["1m", "1 minute"],
  ["5m", "5 minutes"],
  ["15m", "15 minutes"],
  ["1h", "1 hour"],
  ["", "No timer"],
];

/** @param {"old" | "new"} side @param {Json | undefined} value */
function version(side, value) {
  if (value === undefined) return null;
  const lines = layOut(value, " ").split("\n");
  const shown = lines.slice(0, MOST_LINES).map((line) => `${side === "old" ? "−" : "+"} ${line}`);
  return element(
    "pre",
    { class: side },
    shown.join("\n"),
    lines.length > MOST_LINES && `\n  and ${counted(lines.length - MOST_LINES, "more line")}`,
  );
}

/** @param {Change[]} changes */
export function difference(changes) {
  const items = changes
    .slice(0, MOST_CHANGES)
    .map((change) =>
      element(
        "li",
        {},
        badge(change.op),
        element("code", {}, change.path),
        change.before !== undefined &&
          element(
            "span",
            { class: "quiet" },
            change.before ? ` before ${change.before}` : " at the end",
          ),
        version("old", change.old),
        version("new", change.new),
      ),
    );
  return [
    items.length > 0 ? element("ul", { class: "difference" }, items) : quiet("Nothing differs."),
    changes.length > MOST_CHANGES &&
      quiet(`And ${counted(changes.length - MOST_CHANGES, "more change")}.`),
  ];
}

/** @param {Outcome["ended"]} ended */
function casualties(ended) {
  if (!ended) return [element("h3", {}, "The data plane does not say which sessions would end")];
  const listed = (ended.sessions ?? []).slice(0, MOST_LISTED);
  return [
    element(
      "h3",
      {},
      ended.count > 0
        ? `It would end ${counted(ended.count, "session")}`
        : "It would end no session",
    ),
    listed.length > 0 &&
      table(
        [
          ["Session", (session) => flow(session.protocol, session.original)],
          ["Policy", (session) => session.policy],
          ["Why", (session) => session.reason, "wraps"],
        ],
        listed,
        "",
      ),
    ended.count > listed.length && quiet(`And ${count(ended.count - listed.length)} more.`),
  ];
}

/** @param {Outcome} outcome */
function cautions(outcome) {
  const shadowed = (outcome.shadowed ?? []).map(
    (each) => `${each.list}/${each.rule} can never match: ${each["covered-by"]} covers it.`,
  );
  const all = [
    ...(outcome["needs-restart"] ?? []).map((path) => `${path} takes effect after a restart.`),
    ...(outcome.warnings ?? []),
    ...shadowed,
  ];
  const shown =
    all.length > MOST_LISTED
      ? [...all.slice(0, MOST_LISTED), `And ${count(all.length - MOST_LISTED)} more.`]
      : all;
  return (
    shown.length > 0 &&
    element(
      "ul",
      { class: "cautions" },
      shown.map((text) => element("li", {}, text)),
    )
  );
}

/**
 * It throws if the preview fails.
 * @param {string} title @param {"config.commit" | "config.set" | "config.rollback"} method @param {Params} params
 * @param {AbortSignal} signal Of the page, so that the dialog cannot open over another.
 * @returns {Promise<Outcome | null>} Null if nothing was committed.
 */
export async function review(title, method, params, signal) {
  const preview = await call(method, { ...params, confirm: "5m", preview: true }, signal);
  const comment = element("input", { name: "comment", placeholder: "Why, for the history" });
  const timer = choice("confirm", TIMERS, "5m");
  const submit = element("button", { class: "primary", disabled: !preview.changed }, "Commit");
  const trouble = box("outcome");
  /** @type {Promise<Outcome | null>} */
  let committed = Promise.resolve(null);

  async function commit() {
    const sent = call(method, {
      "based-on": preview.revision,
      ...params,
      comment: comment.value || undefined,
      confirm: timer.value || undefined,
    });
    committed = sent.catch(() => null);
    submit.disabled = true;
    await sent.finally(() => (submit.disabled = false));
    shown.close();
    return null;
  }

  const shown = dialog(
    title,
    box("body", difference(preview.changes), casualties(preview.ended), cautions(preview)),
    trouble,
    form(
      () => present(trouble, commit),
      labelled("Comment", comment),
      labelled("Roll back unless confirmed in", timer),
      button("Cancel", () => shown.close()),
      submit,
    ),
  );
  comment.focus();
  await new Promise((closed) => shown.addEventListener("close", closed));
  return committed;
}

/** @param {Outcome} outcome */
export function receipt(outcome) {
  const effect = outcome.applied
    ? `It is in force, and ended ${counted(outcome.ended?.count ?? 0, "session")}.`
    : "It takes effect when the data plane is back.";
  return [
    element(
      "p",
      { class: "success", role: "status" },
      `Committed as revision ${outcome.revision}. ${effect}`,
    ),
    cautions(outcome),
  ];
}
