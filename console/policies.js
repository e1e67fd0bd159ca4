// Only one page of rows is ever drawn. Hits are asked for on demand, as that walks the session table.

import { call } from "./api.js";
import {
  badge,
  box,
  button,
  choice,
  element,
  failure,
  fill,
  form,
  heading,
  labelled,
  quiet,
  table,
} from "./dom.js";
import { count, counted, moment, scaled } from "./format.js";
import { link, remember } from "./route.js";

const PAGE = 100;
const MOST_NAMES = 3;

/** @typedef {PolicyUse & {place: number, rule?: Rule, cover?: string, words: string}} Row */

/** @type {Record<string, (row: Row) => boolean>} */
const MARKS = {
  "": () => true,
  unused: (row) => row.hits === 0 && row.sessions === 0 && !row.disabled && row.rule !== undefined,
  shadowed: (row) => row.cover !== undefined,
  disabled: (row) => row.disabled,
};

/** A tenant's are under TENANT/NAME. @param {Rulebook} config @returns {[string, Rule][]} */
function rulesOf(config, prefix = "") {
  const own = (config.policies ?? []).map(
    (rule) => /** @type {[string, Rule]} */ ([prefix + rule.name, rule]),
  );
  return own.concat(
    Object.entries(config.tenants ?? {}).flatMap(([name, tenant]) =>
      rulesOf(tenant.config ?? {}, `${name}/`),
    ),
  );
}

/** @param {AbortSignal} signal @returns {Promise<Row[]>} */
async function load(signal) {
  const [{ config }, uses, { shadowed }] = await Promise.all([
    call("config.get", {}, signal),
    call("policies.list", {}, signal),
    call("policies.shadowed", {}, signal),
  ]);
  const rules = new Map(rulesOf(config));
  const covers = new Map(
    shadowed
      .filter(({ list }) => list === "policies")
      .map((each) => [each.rule, each["covered-by"]]),
  );
  return uses.policies.map((use, i) => {
    const rule = rules.get(use.name);
    const texts = Object.values(rule ?? {})
      .flat()
      .filter((value) => typeof value === "string");
    return {
      ...use,
      place: i + 1,
      rule,
      cover: covers.get(use.name),
      words: [use.name, ...texts].join("\n").toLowerCase(),
    };
  });
}

/** @param {string[] | undefined} list */
function names(list) {
  if (!list) return element("span", { class: "quiet" }, "any");
  const rest = list.length - MOST_NAMES;
  return element(
    "span",
    { title: rest > 0 && list.join(", ") },
    list.slice(0, MOST_NAMES).join(", "),
    rest > 0 && ` +${count(rest)}`,
  );
}

/** @param {string} word @param {string[] | undefined} list */
function further(word, list) {
  return list && quiet(`${word} `, names(list));
}

/** @param {Row} row */
function title(row) {
  const isOwn = row.rule && !row.name.includes("/");
  return [
    isOwn ? link(row.name, "changes", { section: "policies", rule: row.name }) : row.name,
    row.disabled && badge("disabled"),
    row.cover !== undefined
      ? badge(`shadowed by ${row.cover}`, "bad")
      : MARKS.unused(row) && badge("unused", "warn"),
    row.rule?.description && quiet(row.rule.description),
  ];
}

/** @param {Row[]} rows */
function policyTable(rows) {
  return table(
    [
      ["#", (row) => count(row.place), "number"],
      ["Name", title, "wraps"],
      ["Zones", ({ rule }) => [names(rule?.from), " → ", names(rule?.to)], "wraps"],
      [
        "Source",
        ({ rule }) => [
          names(rule?.source),
          further("except", rule?.["source-except"]),
          further("as", rule?.user),
        ],
        "wraps",
      ],
      [
        "Destination",
        ({ rule }) => [names(rule?.destination), further("except", rule?.["destination-except"])],
        "wraps",
      ],
      [
        "Service",
        ({ rule }) => [
          names(rule?.service),
          further("carrying", rule?.application),
          rule?.schedule && quiet(`during ${rule.schedule}`),
        ],
        "wraps",
      ],
      ["Action", (row) => badge(row.action, row.action === "permit" ? "good" : "bad")],
      ["Hits", (row) => count(row.hits), "number"],
      [
        "Sessions",
        (row) =>
          row.sessions > 0 ? link(count(row.sessions), "sessions", { policy: row.name }) : 0,
        "number",
      ],
      ["Bytes", (row) => scaled(row.bytes, "B"), "number"],
      ["Last used", (row) => (row["last-hit"] ? moment(row["last-hit"]) : "–"), "number"],
    ],
    rows,
    "No policy matches.",
  );
}

/** @type {Page} */
export function policies(root, query, signal) {
  const find = element("input", {
    name: "find",
    type: "search",
    placeholder: "name, zone, address or service",
    value: query.get("find"),
  });
  const mark = choice(
    "show",
    [
      ["", "All"],
      ["unused", "Unused"],
      ["shadowed", "Shadowed"],
      ["disabled", "Disabled"],
    ],
    query.get("show"),
  );
  const filters = form(
    () => show(0),
    labelled("Find", find),
    labelled("Show", mark),
    button("Refresh", refresh),
  );
  const [totals, list, position] = [
    box(""),
    box("", quiet("Loading…")),
    element("p", { class: "quiet", role: "status" }),
  ];
  const [back, onward] = [
    button("Previous", () => show(first - PAGE)),
    button("Next", () => show(first + PAGE)),
  ];
  /** @type {Row[] | null} Null while they are not known, which must not look like none. */
  let rows = null;
  let first = 0;

  /** @param {number} wanted */
  function show(wanted) {
    if (!rows) return;
    const words = find.value.trim().toLowerCase();
    const found = rows.filter((row) => MARKS[mark.value](row) && row.words.includes(words));
    first = wanted < found.length ? Math.max(0, wanted) : 0;
    back.disabled = first === 0;
    onward.disabled = first + PAGE >= found.length;
    fill(list, policyTable(found.slice(first, first + PAGE)));
    fill(
      position,
      found.length > 0 &&
        `${count(first + 1)} to ${count(Math.min(first + PAGE, found.length))} of ${count(found.length)}`,
    );
  }

  async function refresh() {
    try {
      const all = (rows = await load(signal));
      const [unused, shadowed] = [MARKS.unused, MARKS.shadowed].map((test) =>
        count(all.filter(test).length),
      );
      fill(
        totals,
        quiet(
          `${counted(all.filter((row) => row.rule).length, "policy", "policies")} · ${unused} unused since the data plane started · ${shadowed} shadowed`,
        ),
      );
      show(first);
    } catch (error) {
      rows = null;
      fill(totals);
      fill(position);
      fill(list, failure(error));
    }
  }

  find.addEventListener("input", () => show(0));
  mark.addEventListener("change", () => show(0));
  filters.addEventListener("change", () => remember("policies", filters));
  fill(
    root,
    heading("Policies", totals, filters),
    box("card results", list, box("footer", position, back, onward)),
  );
  return refresh();
}
