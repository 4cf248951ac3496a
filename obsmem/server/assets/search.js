// Searches the originals.

import { read, sessionPath } from "./api.js";
import { byId, empty, html, redraw, turns } from "./dom.js";
import * as source from "./source.js";

const turn = turns();
let session = null;

export function reset(name) {
  session = name;
  turn();
  redraw(byId("hits"), [empty("Searches every original in full, ignoring case and spacing. The newest come first.")]);
}

async function search(event) {
  event.preventDefault();
  const isLatest = turn();
  const grep = byId("grep").value;
  redraw(byId("hits"), [empty("Searching…")]);
  const nodes = await read(sessionPath("recall"), { session, grep, tool: byId("tool").value.trim() }).then(
    ({ text }) => (text ? hits(text, grep) : [empty("No original holds that.")]),
    (error) => [empty(error.message)],
  );
  if (isLatest()) redraw(byId("hits"), nodes);
}

/** Recall answers as grep does: a heading for each entry, then numbered lines, `:` for a hit and `-` around it. */
function hits(report, find) {
  let entry = null;
  return report
    .trimEnd()
    .split("\n")
    .map((row) => {
      const heading = /^== entry (\d+), (.*) ==$/s.exec(row);
      if (heading) {
        entry = Number(heading[1]);
        return html("h3", {}, `#${entry}`, html("span", { class: "quiet" }, ` ${heading[2]}`));
      }
      const [, line, mark, text] = /^(\d+)([:-]) ?(.*)$/s.exec(row) ?? [];
      if (!line) return empty(row);
      const entries = [entry];
      const click = () => source.open(entries, { find: mark === ":" ? find : "", line });
      return html(
        "button",
        { class: `line ${mark === ":" ? "marked" : ""}`, "data-line": line, click },
        html("span", {}, text),
      );
    });
}

byId("search").addEventListener("submit", search);
