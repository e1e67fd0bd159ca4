// Shows the sign-in form, or the frame with the page that the address names.

import { identity, session, signIn, signOut } from "./api.js";
import { changes } from "./changes.js";
import { box, button, element, failure, fill, form, labelled, present } from "./dom.js";
import { explain } from "./explain.js";
import { overview } from "./overview.js";
import { policies } from "./policies.js";
import { revisions } from "./revisions.js";
import { link } from "./route.js";
import { sessions } from "./sessions.js";
import { watchStatus } from "./status.js";

/** @type {[name: string, title: string, page: Page][]} */
const PAGES = [
  ["overview", "Overview", overview],
  ["sessions", "Sessions", sessions],
  ["policies", "Policies", policies],
  ["explain", "Explain", explain],
  ["changes", "Changes", changes],
  ["history", "History", revisions],
];
const THEME = "turnpike-theme";
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

function applyTheme() {
  document.documentElement.dataset.theme =
    localStorage.getItem(THEME) ?? (prefersDark.matches ? "dark" : "light");
}

function switchTheme() {
  localStorage.setItem(THEME, document.documentElement.dataset.theme === "dark" ? "light" : "dark");
  applyTheme();
}

function brand() {
  return box("brand", element("img", { src: "icon.svg", alt: "" }), "Turnpike");
}

function showSignIn() {
  const user = element("input", { name: "user", autocomplete: "username", required: true });
  const password = element("input", {
    name: "password",
    type: "password",
    autocomplete: "current-password",
    required: true,
  });
  const outcome = box("outcome");
  const submit = () =>
    present(outcome, () => signIn(user.value.trim(), password.value).then(() => null));
  document.title = "Sign in · Turnpike";
  fill(
    document.body,
    element(
      "main",
      { class: "sign-in card" },
      element("h1", {}, brand()),
      form(
        submit,
        labelled("Name", user),
        labelled("Password", password),
        element("button", { class: "primary" }, "Sign in"),
        outcome,
      ),
    ),
  );
  user.focus();
}

/** @param {HTMLElement} main @param {HTMLAnchorElement[]} tabs @param {AbortSignal} signal */
async function showPage(main, tabs, signal) {
  const [, wanted, query] = /^#?([^?]*)(.*)$/.exec(location.hash) ?? [];
  const index = Math.max(
    0,
    PAGES.findIndex(([name]) => name === wanted),
  );
  const [name, title, page] = PAGES[index];
  const root = box(`page ${name}`);
  tabs.forEach((tab, i) => tab.setAttribute("aria-current", i === index ? "page" : "false"));
  document.title = `${title} · Turnpike`;
  document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
  fill(main, root);
  try {
    await page(root, new URLSearchParams(query), signal);
  } catch (error) {
    root.append(failure(error));
  }
}

/** @param {Identity} who @param {AbortSignal} signal */
function showFrame(who, signal) {
  const tabs = PAGES.map(([name, title]) => link(title, name));
  const main = element("main", { tabindex: -1 });
  const [summary, notices] = [box("summary"), box("notices")];
  const account = element(
    "span",
    { class: "who" },
    `${who.user} · ${who.role === "admin" ? "administrator" : "reader"}`,
  );
  let visit = new AbortController();
  const navigate = () => {
    visit.abort();
    visit = new AbortController();
    showPage(main, tabs, visit.signal);
  };

  fill(
    document.body,
    element(
      "header",
      {},
      brand(),
      element("nav", { "aria-label": "Pages" }, tabs),
      summary,
      account,
      button("Theme", switchTheme, "flat"),
      button("Sign out", signOut, "flat"),
    ),
    notices,
    main,
  );
  addEventListener(
    "hashchange",
    () => (
      navigate(), main.contains(document.activeElement) || main.focus({ preventScroll: true })
    ),
    { signal },
  );
  signal.addEventListener("abort", () => visit.abort());
  watchStatus(summary, notices, signal);
  navigate();
}

let frame = new AbortController();

function start() {
  const who = identity();
  frame.abort();
  frame = new AbortController();
  if (who) showFrame(who, frame.signal);
  else showSignIn();
}

prefersDark.addEventListener("change", applyTheme);
session.addEventListener("identity", start);
applyTheme();
start();
