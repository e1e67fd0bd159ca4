// What it asks each second comes from shared memory. Nothing here walks the session table.

import { call, poll, session } from "./api.js";
import {
  badge,
  bar,
  box,
  card,
  choice,
  element,
  facts,
  fill,
  heading,
  labelled,
  present,
  quiet,
  table,
} from "./dom.js";
import { count, duration, percent, scaled } from "./format.js";
import { Plot } from "./plot.js";
import { link } from "./route.js";

const HOUR = 3600;
const SHARE_SECONDS = 10;
const MOST_TUNNELS = 50;
const MOST_REASONS = 6;

/** @type {Sample[]} They outlast a visit to another page. */
let samples = [];
// A new sign-in may be to another turnpiked, whose serials do not follow these.
session.addEventListener("identity", () => (samples = []));

/** @param {Sample[]} recent */
function paths(recent) {
  /** @param {Gauge} gauge */
  const sum = (gauge) => recent.reduce((total, sample) => total + (sample[gauge] ?? 0), 0);
  const [express, slow, dropped] = [sum("express"), sum("slow"), sum("dropped")];
  /** @param {number} total */
  const rate = (total) => scaled(total / (recent.length || 1), "pps");
  return [
    box("figure", express + slow > 0 ? percent(express / (express + slow)) : "–"),
    bar(express / (express + slow)),
    quiet(`of the packets forwarded in the last ${SHARE_SECONDS} s`),
    facts([
      ["Express", rate(express)],
      ["Slow path", rate(slow)],
      ["Dropped", rate(dropped)],
    ]),
  ];
}

/** @param {Core[]} cores */
function loads(cores) {
  return table(
    [
      ["CPU", (core) => core.cpu],
      ["Roles", (core) => core.roles.join(", ")],
      [
        "Load",
        (core) => bar(core["busy-percent"] / 100, core["busy-percent"] > 85 ? "warn" : ""),
        "wide",
      ],
      ["Busy", (core) => `${core["busy-percent"].toFixed(1)}%`, "number"],
    ],
    cores,
    "No core is running.",
  );
}

/** Those that drop now come first. */
function dropWatcher() {
  let before = { time: 0, counts: new Map() };
  return (/** @type {DropCount[]} */ drops) => {
    const seconds = (performance.now() - before.time) / 1000;
    const rows = drops
      .filter((drop) => drop.packets > 0)
      .map((drop) => ({
        ...drop,
        rate:
          Math.max(0, drop.packets - (before.counts.get(drop.reason) ?? drop.packets)) / seconds,
      }));
    before = {
      time: performance.now(),
      counts: new Map(drops.map((drop) => [drop.reason, drop.packets])),
    };
    rows.sort((a, b) => Number(b.rate > 0) - Number(a.rate > 0) || b.packets - a.packets);
    return [
      table(
        [
          ["Reason", (drop) => element("span", { title: drop.description }, drop.reason)],
          ["A second", (drop) => scaled(Math.round(drop.rate)), "number"],
          ["In all", (drop) => count(drop.packets), "number"],
        ],
        rows.slice(0, MOST_REASONS),
        "Nothing has been dropped.",
      ),
      rows.length > MOST_REASONS &&
        quiet(
          `Also: ${rows
            .slice(MOST_REASONS)
            .map((drop) => `${drop.reason} ${count(drop.packets)}`)
            .join(", ")}`,
        ),
    ];
  };
}

async function ports() {
  return table(
    [
      ["Port", (port) => port.name],
      [
        "Link",
        (port) => [
          badge(port.link, port.link === "up" ? "good" : "bad"),
          port.link === "up" && !!port["speed-mbps"] && ` ${scaled(port["speed-mbps"] * 1e6)}`,
        ],
      ],
      ["In", (port) => scaled(port.received.bytes, "B"), "number"],
      ["Out", (port) => scaled(port.sent.bytes, "B"), "number"],
      ["Lost", (port) => count(port.missed + port.errors), "number"],
    ],
    (await call("ports.list")).ports,
    "There is no port.",
  );
}

/** @param {Status} status */
async function cluster(status) {
  const pair = status.cluster && (await call("cluster.get"));
  if (!pair)
    return quiet(
      status.dataplane.state === "down"
        ? "Not known while the data plane is down."
        : "This firewall stands alone.",
    );
  /** @param {boolean} isGood @param {string} good @param {string} bad */
  const health = (isGood, good, bad) => badge(isGood ? good : bad, isGood ? "good" : "warn");
  const up = pair.paths.filter((path) => path.up).length;
  return facts([
    ...pair.members.map(
      (member) =>
        /** @type {[string, Child]} */ ([
          member.self ? `${member.name} (this one)` : member.name,
          health(["master", "standby"].includes(member.role), member.role, member.role),
        ]),
    ),
    ["Paths", health(up === pair.paths.length, "all up", `${up} of ${pair.paths.length} up`)],
    ["Sessions", health(pair.replication["in-step"], "in step", "not in step")],
    ["Configuration", health(pair.configuration["in-sync"], "in sync", "not in sync")],
  ]);
}

/** @param {Status} status */
async function tunnels({ tunnels: { configured, up } }) {
  if (configured === 0) return quiet("There is no tunnel.");
  if (configured > MOST_TUNNELS)
    return [box("figure", `${count(up)} of ${count(configured)} up`), bar(up / configured)];
  return table(
    [
      [
        "Tunnel",
        (tunnel) => [tunnel.name, quiet(tunnel.peer, tunnel.reason && ` · ${tunnel.reason}`)],
        "wraps",
      ],
      ["State", (tunnel) => badge(tunnel.state, tunnel.state === "up" ? "good" : "bad")],
    ],
    (await call("tunnels.list")).tunnels,
    "There is no tunnel.",
  );
}

/** @type {Page} */
export function overview(root, _, signal) {
  const plots = [
    new Plot("Packets", "packets", (value) => scaled(value, "pps"), signal),
    new Plot("Bits", "bits", (value) => scaled(value, "bit/s"), signal),
    new Plot("Sessions", "sessions", count, signal),
    new Plot("New connections", "opened", (value) => `${count(value)} /s`, signal),
  ];
  const span = choice("span", [
    ["300", "5 minutes"],
    ["900", "15 minutes"],
    [`${HOUR}`, "1 hour"],
  ]);
  const [express, cores, drops, links, pair, vpns, about] = Array.from({ length: 7 }, () =>
    box(""),
  );
  const draw = () =>
    signal.aborted || plots.forEach((plot) => plot.show(samples, Number(span.value)));
  const watchDrops = dropWatcher();

  span.addEventListener("change", draw);
  fill(
    root,
    heading("Overview", about, labelled("Last", span)),
    box(
      "columns four",
      plots.map((plot) => plot.card),
    ),
    box(
      "columns three",
      card("Express path", express),
      card("Cores", cores),
      card("Drops", link("Explain the latest", "explain"), drops),
    ),
    box("columns three", card("Ports", links), card("Cluster", pair), card("Tunnels", vpns)),
  );
  poll(1, signal, async () => {
    const fresh = (await call("samples.list", { after: samples.at(-1)?.serial }, signal)).samples;
    samples = [...samples, ...fresh].slice(-HOUR);
    draw();
    fill(express, paths(samples.slice(-SHARE_SECONDS)));
    fill(cores, loads((await call("cores.list")).cores));
    fill(drops, watchDrops((await call("drops.list")).drops));
  });
  poll(5, signal, async () => {
    const status = await call("status.get");
    const { uptime } = status.dataplane;
    fill(
      about,
      quiet(
        `Version ${status.version}`,
        uptime !== null &&
          ` · up ${duration(uptime)} · room for ${count(status.sessions.max)} sessions`,
      ),
    );
    await present(links, ports);
    await present(pair, () => cluster(status));
    await present(vpns, () => tunnels(status));
  });
}
