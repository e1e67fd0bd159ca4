// The history, what each revision changed, and the way back to it.

import { call, isAdmin } from "./api.js";
import { badge, box, button, card, element, fill, heading, present, quiet } from "./dom.js";
import { moment } from "./format.js";
import { difference, receipt, review } from "./review.js";
import { firewall } from "./status.js";

/** @type {Page} */
export function revisions(root, _, signal) {
  const [list, detail, outcome] = [box(""), box("card"), box("outcome")];
  let chosen = 0;

  /** @param {number} to */
  async function rollBack(to) {
    const committed = await review(
      `Roll back to revision ${to}`,
      "config.rollback",
      { to },
      signal,
    );
    if (committed) await present(list, load);
    return committed && receipt(committed);
  }

  /** @param {Revision} entry @param {Revision[]} all */
  async function choose(entry, all) {
    const { revision } = entry;
    const changes = box("");
    chosen = revision;
    list
      .querySelectorAll("button")
      .forEach((each, i) => each.setAttribute("aria-current", String(all[i] === entry)));
    fill(
      detail,
      element("h2", {}, `What revision ${revision} changed`),
      isAdmin() &&
        entry !== all[0] &&
        button(
          "Roll back to this…",
          () => outcome.ariaBusy || present(outcome, () => rollBack(revision)),
        ),
      changes,
    );
    await present(changes, async () =>
      entry === all.at(-1)
        ? quiet("It is the oldest that is kept.")
        : difference((await call("config.diff", { to: revision })).changes),
    );
  }

  async function load() {
    const all = (await call("config.history", { limit: 1000 }, signal)).revisions;
    const current = all.find((entry) => entry.revision === chosen) ?? all[0];
    const items = all.map((entry) => {
      const item = button("", () => choose(entry, all));
      item.setAttribute("aria-current", String(entry === current));
      fill(
        item,
        element(
          "strong",
          {},
          `Revision ${entry.revision}`,
          entry === all[0] && badge("newest", "good"),
        ),
        element("time", {}, moment(entry.time)),
        element("span", {}, [entry.user, entry.comment].filter(Boolean).join(": ")),
      );
      return element("li", {}, item);
    });
    if (current) choose(current, all);
    return element("ul", { class: "sightings" }, items);
  }

  firewall.addEventListener("revision", () => present(list, load), { signal });
  fill(root, heading("History"), outcome, box("columns lead", card("Revisions", list), detail));
  return present(list, load);
}
