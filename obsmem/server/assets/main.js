// Shows the view that the address names, and keeps it up to date.

import { Unauthorized, changes, pause, token } from "./api.js";
import { byId, refreshAges } from "./dom.js";
import * as fleet from "./fleet.js";
import * as session from "./session.js";

const REFRESH_MILLISECONDS = 500;

let shown = null; // The session's name, or null for the list.
let connection = new AbortController();
let stale = false;
let refreshing = false;

function route() {
  const address = new URLSearchParams(location.hash.slice(1));
  shown = address.get("session") || null;
  byId("title").textContent = shown ?? "";
  document.title = shown ? `${shown} · obsmem` : "obsmem";
  byId("error").hidden = true;
  if (shown) session.open(shown, address.get("tab"));
}

function reveal(view) {
  for (const id of ["login", "fleet", "session"]) byId(id).hidden = id !== view;
}

/** However fast changes come, one reading runs at a time, and a last one follows them. */
async function refresh() {
  stale = true;
  if (refreshing) return;
  refreshing = true;
  while (stale) {
    stale = false;
    try {
      const name = shown;
      await (name ? session.refresh() : fleet.refresh());
      if (name !== shown) continue;
      reveal(name ? "session" : "fleet");
      if (byId("error").dataset.passing) byId("error").hidden = true;
    } catch (error) {
      report(error, { passing: true });
    }
    await pause(REFRESH_MILLISECONDS);
  }
  refreshing = false;
}

function report(error, { passing = false } = {}) {
  if (error instanceof Unauthorized) {
    connection.abort();
    setLive("locked", "Locked");
    reveal("login");
    byId("refused").hidden = !token.get();
    byId("token").focus();
    return;
  }
  Object.assign(byId("error"), { textContent: error.message, hidden: false }).dataset.passing = passing ? "yes" : "";
}

function setLive(state, text) {
  Object.assign(byId("live"), { textContent: text }).dataset.state = state;
}

/** A hidden tab lets go of its stream: a browser has only six connections to a server. */
async function follow() {
  connection.abort();
  const { signal } = (connection = new AbortController());
  if (document.hidden) return setLive("paused", "Paused");
  while (!signal.aborted) {
    try {
      for await (const usage of changes(signal)) {
        if (usage) fleet.update(usage);
        else fleet.discard(); // Changes were missed meanwhile.
        if (!usage) setLive("live", "Live");
        if (!usage || !shown || usage.session === shown) refresh();
      }
    } catch (error) {
      if (error instanceof Unauthorized) report(error);
    }
    if (signal.aborted) return;
    setLive("offline", "Not live, retrying");
    refresh(); // It shows the cause or, where only streams fail, polls.
    await pause(2000);
  }
}

byId("login").addEventListener("submit", (event) => {
  event.preventDefault();
  token.set(byId("token").value.trim());
  byId("token").value = "";
  follow();
});
byId("error").addEventListener("click", () => (byId("error").hidden = true));
addEventListener("hashchange", () => {
  route();
  refresh();
});
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  report(event.reason);
});
document.addEventListener("visibilitychange", follow);
setInterval(refreshAges, 10_000);

route();
follow();
