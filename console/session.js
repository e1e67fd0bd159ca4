// Sessions as rows, and one in detail.

import { call, isAdmin } from "./api.js";
import { badge, box, button, dialog, facts, present, quiet, table } from "./dom.js";
import { client, counted, duration, flow, scaled, server } from "./format.js";
import { link } from "./route.js";

/** @type {Record<string, [brief: string, full: string]>} */
const HOLDS = {
  policy: ["by policy", "Its policy's “express” keeps it on the slow path."],
  "tcp-state": [
    "not established",
    "Its TCP connection is opening or closing. Only an established one goes express.",
  ],
  "syn-proxy": ["SYN cookie", "It began with a SYN cookie, and the server has yet to answer."],
  inspection: ["inspected", "Inspection still reads it, and lets it go once it has seen enough."],
};

/** @param {Session} session */
function path(session) {
  const holds = session["why-not-express"].map((hold) => HOLDS[hold]?.[0] ?? hold);
  return holds.length === 0 ? badge("express", "good") : badge(`slow: ${holds.join(", ")}`, "warn");
}

/** @param {Session["to-server"]} traffic */
function direction(traffic) {
  return `${counted(traffic.packets, "packet")}, ${scaled(traffic.bytes, "B")}, ${traffic.express ? "express" : "slow path"}`;
}

/** @param {Session} session @param {(ended: Session) => void} onEnd */
function showDetail(session, onEnd) {
  const outcome = box("outcome");
  const end = async () => {
    if ((await call("sessions.clear", { id: session.id })).ended === 0)
      return quiet("It had ended already.");
    shown.close();
    onEnd(session);
    return null;
  };
  const shown = dialog(
    flow(session.protocol, session.original),
    facts([
      [
        "Path",
        [
          path(session),
          ...session["why-not-express"].map((hold) => quiet(HOLDS[hold]?.[1])),
          session.inspectors.length > 0 && quiet(`Read by: ${session.inspectors.join(", ")}`),
        ],
      ],
      ["Leaves as", flow(session.protocol, session.translated)],
      ["From", `${session["from-interface"]} in ${session["from-zone"]}`],
      ["To", `${session["to-interface"]} in ${session["to-zone"]}`],
      ["Policy", link(session.policy, "policies", { find: session.policy })],
      ["Application", session.application ?? "not identified"],
      ["User", session.user ?? "unknown"],
      [
        "State",
        `${session.state} · ${duration(session.age)} old · idle for ${duration(session.idle)} of ${duration(session.timeout)}`,
      ],
      ["To the server", direction(session["to-server"])],
      ["To the client", direction(session["to-client"])],
    ]),
    outcome,
    box(
      "footer",
      link("Explain its way", "explain", {
        protocol: session.protocol,
        ...session.original,
        interface: session["from-interface"],
      }),
      button("Close", () => shown.close()),
      isAdmin() && button("End session", () => present(outcome, end), "danger"),
    ),
  );
}

/** @param {Session[]} rows @param {(ended: Session) => void} onEnd */
export function sessionTable(rows, onEnd) {
  return table(
    [
      ["Protocol", (session) => session.protocol],
      [
        "Client",
        (session) =>
          button(
            client(session.protocol, session.original),
            () => showDetail(session, onEnd),
            "link",
          ),
      ],
      ["Server", (session) => server(session.protocol, session.original)],
      ["Policy", (session) => session.policy],
      ["Application", (session) => session.application],
      ["State", (session) => session.state],
      ["Path", path],
      ["Age", (session) => duration(session.age), "number"],
      [
        "Bytes",
        (session) => scaled(session["to-server"].bytes + session["to-client"].bytes, "B"),
        "number",
      ],
    ],
    rows,
    "No session matches.",
  );
}
