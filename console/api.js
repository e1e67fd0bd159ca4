// The daemon's methods, and who is signed in. The token is sent by hand, so other sites cannot use it.

const STORED = "turnpike-identity";

/** It fires "identity" when someone signs in or out, here or in another tab. */
export const session = new EventTarget();
addEventListener(
  "storage",
  (event) => event.key === STORED && session.dispatchEvent(new Event("identity")),
);

/** The daemon has answered, and said no. */
export class Refusal extends Error {
  /** @param {NonNullable<Answer["error"]>} error */
  constructor(error) {
    super(error.message);
    this.problems = error.data?.problems ?? [];
  }
}

let clockLead = 0;

/** The daemon's clock, to the second. Its deadlines go by that, and a laptop's can be far off. */
export function daemonTime() {
  return Date.now() + clockLead;
}

/** @returns {Identity | null} */
export function identity() {
  return JSON.parse(localStorage.getItem(STORED) ?? "null");
}

export function isAdmin() {
  return identity()?.role === "admin";
}

/** @param {Identity | null} next */
function become(next) {
  localStorage.setItem(STORED, JSON.stringify(next));
  session.dispatchEvent(new Event("identity"));
}

/** @param {string} path @param {object} body @param {AbortSignal} [signal] */
async function post(path, body, signal) {
  const token = identity()?.token;
  const headers = { "Content-Type": "application/json", Authorization: `Bearer ${token}` };
  const response = await fetch(path, {
    method: "POST",
    headers,
    body: JSON.stringify(body),
    signal,
  }).catch(() => null);
  if (!response) throw new Error("turnpiked did not answer");
  clockLead = Date.parse(response.headers.get("Date") ?? "") - Date.now() || 0;
  if (response.status === 413) throw new Refusal({ message: "the request is too large" });
  if (response.status === 401 && token && token === identity()?.token) become(null);

  const answer = await response.json();
  if (answer.error)
    throw response.status === 503 ? new Error(answer.error.message) : new Refusal(answer.error);
  return answer;
}

/** @param {string} user @param {string} password */
export async function signIn(user, password) {
  become(await post("sign-in", { user, password }));
}

/** This browser forgets the token even if the daemon cannot be told. */
export async function signOut() {
  await post("sign-out", {}, AbortSignal.timeout(3000)).catch(() => null);
  become(null);
}

/**
 * @template {keyof Methods} Method
 * @param {Method} method @param {Params} params @param {AbortSignal} [signal]
 * @returns {Promise<Methods[Method]>}
 */
export async function call(method, params = {}, signal) {
  return (await post("rpc", { jsonrpc: "2.0", id: 1, method, params }, signal)).result;
}

/**
 * Runs `step` now and after each pause, but not while the tab is hidden. A step that fails is not
 * reported: the frame says when the daemon is lost.
 * @param {number} seconds @param {AbortSignal} signal @param {() => Promise<unknown>} step
 */
export async function poll(seconds, signal, step) {
  while (!signal.aborted) {
    if (!document.hidden) await step().catch(() => null);
    await new Promise((resume) => setTimeout(resume, document.hidden ? 500 : seconds * 1000));
  }
}
