// What every page must say: that the daemon is lost, or that a commit waits for its confirmation.

import { Refusal, call, daemonTime, isAdmin, poll } from "./api.js";
import { badge, box, button, element, fill, present } from "./dom.js";
import { duration, moment } from "./format.js";

const PATIENCE_MS = 4000;

/** It fires "revision" when another one forwards. */
export const firewall = new EventTarget();

/** @param {number | null} revision @param {HTMLElement} countdown */
function confirmation(revision, countdown) {
  const outcome = box("outcome");
  /** @param {"config.confirm" | "config.rollback"} method @param {Params} params */
  const act = (method, params) => () =>
    present(outcome, () => call(method, params).then(() => null));
  return box(
    "notice warn",
    element("span", { role: "status" }, "The last commit is rolled back unless it is confirmed."),
    countdown,
    isAdmin() && [
      button("Confirm", act("config.confirm", { revision: revision ?? undefined }), "primary"),
      button("Roll back now", act("config.rollback", { "based-on": revision ?? undefined })),
    ],
    outcome,
  );
}

/** @param {Status} status */
function describe(status) {
  const { state } = status.dataplane;
  return [
    badge(state, state === "forwarding" ? "good" : "bad"),
    status.cluster && badge(status.cluster.role),
    status.revision !== null && badge(`revision ${status.revision}`),
  ];
}

/** @param {HTMLElement} summary @param {HTMLElement} notices @param {AbortSignal} signal */
export function watchStatus(summary, notices, signal) {
  const [trouble, waiting, countdown] = [
    element("div", { role: "alert" }),
    box(""),
    element("strong"),
  ];
  /** @type {Status | undefined} */
  let last;
  let heard = Date.now();

  /** @param {string} text */
  function warn(text) {
    if (trouble.textContent !== text) fill(trouble, text && box("notice bad", text));
  }

  /** @param {Status} status */
  function show(status) {
    const deadline = status["confirm-by"];
    const { state } = status.dataplane;
    fill(summary, describe(status));
    warn(state === "forwarding" ? "" : `The data plane is ${state}, and forwards nothing.`);
    if (deadline !== last?.["confirm-by"] || status.revision !== last?.revision)
      fill(waiting, deadline && confirmation(status.revision, countdown));
    if (deadline)
      fill(
        countdown,
        `${duration(Math.max(0, (Date.parse(deadline) - daemonTime()) / 1000))} left`,
      );
    if (last && status.revision !== last.revision) firewall.dispatchEvent(new Event("revision"));
    last = status;
    heard = Date.now();
  }

  fill(notices, trouble, waiting);
  poll(1, signal, async () => {
    const answer = await call("status.get", {}, AbortSignal.timeout(PATIENCE_MS)).catch(
      (/** @type {Error} */ error) => error,
    );
    document.body.classList.toggle("stale", answer instanceof Error && !signal.aborted);
    if (!(answer instanceof Error)) return show(answer);
    fill(summary, badge("no contact", "bad"));
    warn(
      answer instanceof Refusal
        ? answer.message
        : `The console has lost turnpiked, and keeps trying. What you see is from ${moment(heard)}.`,
    );
  });
}
