// The daemon examines a bounded share of the table in each call, so a search goes on in steps,
// shows what it has found so far, and stops when another begins.

import { call } from "./api.js";
import {
  bar,
  box,
  button,
  card,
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
import { count, counted, scaled } from "./format.js";
import { link, parametersOf, remember } from "./route.js";
import { sessionTable } from "./session.js";

const PAGE = 100;
const RANKS = 5;
const FIELDS = [
  ["source", "Source", "10.0.0.0/8"],
  ["destination", "Destination", "address or prefix"],
  ["destination-port", "Port", "443"],
  ["protocol", "Protocol", "tcp"],
  ["policy", "Policy", "name"],
  ["zone", "Zone", "name"],
  ["user", "User", "name"],
];
/** @type {[Grouping, string][]} */
const RANKINGS = [
  ["source", "Top talkers"],
  ["application", "Top applications"],
  ["policy", "Top policies"],
];

/** @param {Grouping} by @param {Params} filter @param {AbortSignal} signal */
async function ranking(by, filter, signal) {
  const { talkers } = await call("sessions.top", { ...filter, by, limit: RANKS }, signal);
  return table(
    [
      [
        by,
        (talker) =>
          by === "application" ? talker[by] : link(talker[by], "sessions", { [by]: talker[by] }),
        "wraps",
      ],
      ["Share", (talker) => bar(talker.bytes / talkers[0].bytes), "wide"],
      ["Bytes", (talker) => scaled(talker.bytes, "B"), "number"],
      ["Sessions", (talker) => count(talker.sessions), "number"],
    ],
    talkers,
    "None.",
  );
}

/** @param {HTMLElement} place @param {Params} filter @param {number} start @param {AbortSignal} signal */
async function search(place, filter, start, signal) {
  const [found, progress] = [
    box(""),
    element("div", { class: "footer", role: "status" }, quiet("Searching…")),
  ];
  /** @type {Session[]} */
  let rows = [];
  /** @type {number | null} */
  let cursor = start;
  /** @param {Session} ended */
  const remove = (ended) =>
    fill(found, sessionTable((rows = rows.filter((row) => row !== ended)), remove));

  fill(place, found, progress);
  while (cursor !== null && rows.length < PAGE) {
    /** @type {Methods["sessions.list"]} */
    const page = await call(
      "sessions.list",
      { ...filter, cursor, limit: PAGE - rows.length },
      signal,
    );
    rows.push(...page.sessions);
    cursor = page.cursor;
    if (page.sessions.length > 0 || cursor === null) fill(found, sessionTable(rows, remove));
  }

  const next = cursor;
  const more = () =>
    search(place, filter, next ?? 0, signal).catch(
      (error) => signal.aborted || fill(place, failure(error)),
    );
  fill(
    progress,
    rows.length > 0 &&
      quiet(counted(rows.length, "session"), next !== null && ", and there may be more"),
    next !== null && button("Next", more),
  );
}

/** @type {Page} */
export function sessions(root, query, signal) {
  const fields = FIELDS.map(([name, label, placeholder]) =>
    labelled(label, element("input", { name, placeholder, value: query.get(name) })),
  );
  const path = choice(
    "express",
    [
      ["", "Any"],
      ["yes", "Express"],
      ["no", "Not express"],
    ],
    query.get("express"),
  );
  const filters = form(
    start,
    fields,
    labelled("Path", path),
    element("button", { class: "primary" }, "Search"),
  );
  const results = box("card results");
  const ranks = RANKINGS.map(() => box(""));
  let current = new AbortController();

  async function start() {
    const { express, ...inputs } = remember("sessions", filters);
    const filter = { ...parametersOf(inputs), express: express ? express === "yes" : undefined };
    current.abort();
    current = new AbortController();

    const own = current.signal;
    ranks.forEach((place) => fill(place, quiet("Counting…")));
    try {
      await search(results, filter, 0, own);
      for (const [i, [by]] of RANKINGS.entries()) fill(ranks[i], await ranking(by, filter, own));
    } catch (error) {
      if (own.aborted) return;
      fill(results, failure(error));
      ranks.forEach((place) => fill(place));
    }
  }

  signal.addEventListener("abort", () => current.abort());
  fill(
    root,
    heading("Sessions"),
    box("card filters", filters),
    box(
      "columns three",
      RANKINGS.map(([, title], i) => card(title, ranks[i])),
    ),
    results,
  );
  return start();
}
