// Shows the view that the address names, and keeps it up to date.

import * as address from "./address.js";
import { Unauthorized, changes, pause, read, token } from "./api.js";
import { byId } from "./dom.js";
import * as fleet from "./fleet.js";
import * as session from "./session.js";
import { visibleName } from "./wording.js";

const LEAST_REST_MILLISECONDS = 250;
const MOST_REST_MILLISECONDS = 2000;

let shown = null; // The parts of the address that decide what is read from the server.
let connection = new AbortController();
let stale = false;
let refreshing = false;

/** A tab without a session is the search across sessions. */
const view = () => (address.get("session") || address.get("tab") ? "session" : "fleet");

function route() {
  const name = address.get("session");
  const title = name ? visibleName(name) : view() === "session" ? "Search" : "";
  byId("title").textContent = title;
  document.title = title ? `${title} · obsmem` : "obsmem";
  address.fillControls();
  const wanted = JSON.stringify(["session", "tab", "format", "thread"].map(address.get));
  if (wanted !== shown) {
    shown = wanted;
    byId("error").hidden = true;
    session.open();
    refresh();
  }
  (view() === "fleet" ? fleet : session).draw();
}

function reveal(name) {
  for (const id of ["login", "fleet", "session"]) byId(id).hidden = id !== name;
  byId("everywhere").hidden = name === "login";
}

/** However fast changes come, one reading runs at a time, and a last one follows them. */
async function refresh() {
  stale = true;
  if (refreshing) return;
  refreshing = true;
  while (stale && byId("live").dataset.state !== "locked") {
    stale = false;
    const [asked, began] = [shown, Date.now()];
    try {
      const module = view() === "fleet" ? fleet : session;
      await module.refresh();
      if (asked !== shown || byId("live").dataset.state === "locked") continue;
      reveal(view());
      module.draw();
      if (byId("error").dataset.passing) byId("error").hidden = true;
    } catch (error) {
      if (asked === shown) report(error, { passing: true });
    }
    // It rests as long as it read, to spare a busy server, unless the reader turns to something else.
    const until = Date.now() + Math.min(Math.max(Date.now() - began, LEAST_REST_MILLISECONDS), MOST_REST_MILLISECONDS);
    while (Date.now() < until && asked === shown) await pause(25);
  }
  refreshing = false;
}

/** A passing error goes with the next good reading. That of an action stays until the reader does something else. */
function report(error, { passing = false } = {}) {
  if (error instanceof Unauthorized) return lock();
  Object.assign(byId("error"), { textContent: error.message, hidden: false }).dataset.passing = passing ? "yes" : "";
}

function lock() {
  connection.abort();
  setLive("locked", "Locked");
  reveal("login");
  session.discard();
  fleet.discard();
  byId("error").hidden = byId("tenant").hidden = byId("sign-out").hidden = true;
  byId("refused").hidden = !token.get();
  byId("token").focus();
}

function setLive(state, text) {
  Object.assign(byId("live"), { textContent: text }).dataset.state = state;
}

async function showTenant() {
  const tenant = await read("inspector/tenant");
  document.body.classList.toggle("read-only", Boolean(tenant?.read_only));
  const facts = tenant ? [tenant.name, tenant.sessions, tenant.read_only && "read-only"] : [];
  Object.assign(byId("tenant"), { textContent: facts.filter(Boolean).join(" · "), hidden: !tenant });
  byId("sign-out").hidden = !token.get();
}

/** A hidden tab lets go of its stream: a browser has only six connections to a server. */
async function follow() {
  connection.abort();
  const { signal } = (connection = new AbortController());
  if (document.hidden) return setLive("paused", "Paused");
  while (!signal.aborted) {
    try {
      await showTenant();
      for await (const usage of changes(signal)) {
        if (usage) {
          fleet.update(usage);
          session.noteErasures(usage);
        } else {
          fleet.discard(); // Changes were missed meanwhile.
          byId("error").hidden = true;
          setLive("live", "Live");
        }
        if (!usage || view() === "fleet" || usage.session === address.get("session")) refresh();
      }
    } catch (error) {
      if (error instanceof Unauthorized && !signal.aborted) lock();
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
  byId("refused").hidden = true;
  follow();
});
byId("sign-out").addEventListener("click", () => {
  token.set("");
  location.reload();
});
byId("everywhere").addEventListener("submit", (event) => {
  event.preventDefault();
  location.hash = address.of({ tab: "search", words: byId("everywhere-words").value.trim() });
  byId("everywhere").reset();
  byId("everywhere-words").blur();
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input, select")) return;
  event.preventDefault();
  byId(byId("grep").checkVisibility() ? "grep" : "everywhere-words").focus();
});
addEventListener("click", ({ target }) => target.closest("button, #error") && (byId("error").hidden = true), true);
addEventListener("hashchange", route);
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  report(event.reason);
});
document.addEventListener("visibilitychange", follow);
setInterval(() => document.hidden || refresh(), 30_000); // Ages grow, and orders end, without any change.

route();
follow();
