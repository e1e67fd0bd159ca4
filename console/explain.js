import { call, isAdmin } from "./api.js";
import {
  badge,
  box,
  button,
  card,
  element,
  fill,
  form,
  heading,
  labelled,
  present,
  quiet,
} from "./dom.js";
import { flow, moment } from "./format.js";
import { link, parametersOf, remember } from "./route.js";

const MOST_RECENT = 6;
const FIELDS = [
  ["protocol", "Protocol", "tcp"],
  ["source", "Source", "10.0.0.5"],
  ["source-port", "Port", "any"],
  ["destination", "Destination", "203.0.113.9"],
  ["destination-port", "Port", "443"],
  ["interface", "Arrives on", "by its route"],
];
const FURTHER_FIELDS = [
  ["application", "Application", "ssh"],
  ["url", "URL or name", "example.com"],
  ["user", "User", "name"],
  ["groups", "Groups", "staff,admins"],
  ["at", "At", "2027-03-01 18:00"],
  ["dscp", "DSCP", "ef"],
];

/** @typedef {Partial<Ends> & {protocol?: string | number, interface?: string | null}} Packet */
/** @typedef {{time: string, what: string, packet: Packet}} Sighting */

/** @param {string} protocol @param {Explanation} answer */
function way(protocol, answer) {
  const isDropped = answer.reason !== null;
  const steps = answer.steps.map(({ step, decision, rule }) =>
    element(
      "li",
      {},
      element("strong", {}, step.replaceAll("-", " ").replace(/\bnat\b/, "NAT")),
      element("span", {}, decision),
      rule &&
        (step === "policy"
          ? link(rule, "policies", { find: rule })
          : element("span", { class: "quiet" }, rule)),
    ),
  );
  return [
    element(
      "div",
      { class: `verdict ${isDropped ? "bad" : "good"}`, role: "status" },
      element("strong", {}, answer.verdict),
      isDropped && badge(answer.reason ?? "", "bad"),
      answer.description ??
        (answer.translated && `It leaves as ${flow(protocol, answer.translated)}`),
    ),
    element("ol", { class: `steps ${isDropped ? "stopped" : ""}` }, steps),
  ];
}

/** @param {RecentDrop} drop @returns {Sighting} */
function fromDrop(drop) {
  const { protocol, source, destination } = drop;
  return {
    time: drop.time,
    what: drop.reason,
    packet: {
      protocol,
      source,
      destination,
      "source-port": drop["source-port"],
      "destination-port": drop["destination-port"],
      interface: drop.interface,
    },
  };
}

/** An alert on an answer names the server first. @param {LoggedEvent} event @returns {Sighting} */
function fromEvent(event) {
  const ends = [
    { address: event.src_ip, port: event.src_port },
    { address: event.dest_ip, port: event.dest_port },
  ];
  const [from, to] = event.direction === "to_client" ? ends.reverse() : ends;
  const { tenant, name, policy } = event.turnpike;
  const protocol = event.proto === "IPv6-ICMP" ? "icmpv6" : event.proto.toLowerCase();
  return {
    time: event.timestamp,
    what: event.alert?.signature ?? `${event.turnpike.event}: ${name ?? policy}`,
    packet: {
      protocol,
      source: from.address,
      destination: to.address,
      "source-port": from.port,
      "destination-port": to.port,
      interface: tenant ? `${tenant}/${event.in_iface}` : event.in_iface,
    },
  };
}

/** Repeats of one flow stand once. @param {Sighting[]} newestFirst @param {string} ifEmpty */
function sightings(newestFirst, ifEmpty) {
  /** @type {Map<string, Sighting>} */
  const distinct = new Map();
  for (const each of newestFirst.filter(({ packet }) => packet.source)) {
    const key = [
      each.what,
      flow(each.packet.protocol, { ...each.packet, "source-port": null }),
    ].join();
    if (!distinct.has(key)) distinct.set(key, each);
  }
  const items = [...distinct.values()]
    .slice(0, MOST_RECENT)
    .map(({ time, what, packet }) =>
      element(
        "li",
        {},
        link(
          [
            element("strong", {}, what),
            element("time", {}, moment(time)),
            element("span", {}, flow(packet.protocol, packet)),
          ],
          "explain",
          { ...packet },
        ),
      ),
    );
  return items.length > 0 ? element("ul", { class: "sightings" }, items) : quiet(ifEmpty);
}

/** Dropped packets have their contents, so readers get only the denials that were logged. */
async function recentDrops() {
  if (!isAdmin())
    return sightings(
      (await call("events.recent")).denials.map(fromEvent),
      "No denial has been logged.",
    );
  return sightings(
    (await call("drops.recent", { limit: 200 })).drops.reverse().map(fromDrop),
    "No packet has been dropped.",
  );
}

async function recentAlerts() {
  return sightings((await call("events.recent")).alerts.map(fromEvent), "There has been no alert.");
}

/** @type {Page} */
export function explain(root, query) {
  /** @param {string[]} field */
  const input = ([name, label, placeholder]) =>
    labelled(
      label,
      element("input", {
        name,
        placeholder,
        value: query.get(name) ?? (name === "protocol" && "tcp"),
        required: ["protocol", "source", "destination"].includes(name),
      }),
    );
  const further = element(
    "details",
    { open: FURTHER_FIELDS.some(([name]) => query.has(name)) },
    element("summary", {}, "Application, user and time"),
    box("fields", FURTHER_FIELDS.map(input)),
  );
  const packet = form(
    ask,
    box("fields", FIELDS.map(input), element("button", { class: "primary" }, "Explain")),
    further,
  );
  const [result, drops, alerts] = [
    box("", quiet("Enter a packet, or choose a recent drop or alert. Nothing is sent.")),
    box(""),
    box(""),
  ];
  const refresh = () => Promise.all([present(drops, recentDrops), present(alerts, recentAlerts)]);

  function ask() {
    const inputs = remember("explain", packet);
    return present(result, async () =>
      way(inputs.protocol, await call("packet.explain", parametersOf(inputs))),
    );
  }

  fill(
    root,
    heading("Explain"),
    box(
      "columns aside",
      box("stack", box("card filters", packet), card("Its way through the pipeline", result)),
      box(
        "stack",
        card("Recent drops", button("Refresh", refresh, "link"), drops),
        card("Recent alerts", alerts),
      ),
    ),
  );
  refresh();
  if (query.has("source")) ask();
}
