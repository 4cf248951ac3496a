// What every list shares: it holds the reader's place while it changes, and the keyboard moves through it.

import { byId, html, redraw } from "./dom.js";

const STEPS = { ArrowDown: 1, ArrowUp: -1, j: 1, k: -1, PageDown: 10, PageUp: -10, End: Infinity, Home: -Infinity };

/** A line that opens a source. */
export const row = (attributes, ...children) =>
  html("button", { ...attributes, class: `row ${attributes.class ?? ""}`, tabindex: -1 }, children);

export function redrawRows(list, children) {
  const before = rowsOf(list);
  const focused = before.indexOf(focusedRow(list));
  const top = list.getBoundingClientRect().top;
  // At the very top, and with no pointer on it, the list may show what is new.
  const isHeld = list.scrollTop > 0 || list.matches(":hover");
  const seen = before.map((node) => [node, node.getBoundingClientRect().top]).filter(([, y]) => isHeld && y >= top);
  const pointedAt = seen.filter(([node]) => node.parentNode.matches("li:hover"));
  redraw(list, children);

  const [anchor, y] = [...pointedAt, ...seen].find(([node]) => node.isConnected) ?? [];
  if (anchor) list.scrollTop += anchor.getBoundingClientRect().top - y;
  const opened = !before.length && list.querySelector(".row[aria-current]"); // As after a reload.
  if (opened) list.scrollTop += opened.getBoundingClientRect().top - top - list.clientHeight / 3;
  if (focused >= 0 && !list.contains(document.activeElement)) {
    const neighbours = [...before.slice(focused), ...before.slice(0, focused).reverse()];
    (neighbours.find((node) => node.isConnected) ?? list).focus({ preventScroll: true });
  }
  admitTab(list);
}

const rowsOf = (list) => [...list.querySelectorAll(".row")].filter((node) => !node.closest("details:not([open])"));

const focusedRow = (list) =>
  list.contains(document.activeElement) ? document.activeElement.closest("li")?.querySelector(".row") : null;

const currentRow = (list) => focusedRow(list) ?? list.querySelector(".row[aria-current]") ?? rowsOf(list)[0];

/** Tab stops at one row and its buttons, so that it passes a long list in a few presses. */
function admitTab(list) {
  const own = currentRow(list)?.closest("li");
  for (const button of list.querySelectorAll("li button")) button.tabIndex = button.closest("li") === own ? 0 : -1;
}

function press(event) {
  const { key, target } = event;
  const list = [...document.querySelectorAll(".rows")].find((each) => each.checkVisibility());
  if (event.ctrlKey || event.metaKey || event.altKey || !list) return;
  const isInSource = byId("source").contains(target);
  if (isInSource && (key === "Escape" || (key === "ArrowLeft" && !target.matches("input")))) {
    if (byId("close-source").checkVisibility()) byId("close-source").click();
    currentRow(list)?.focus();
  } else if (target.matches("select, input") && !(target.type === "search" && key === "ArrowDown")) {
    return;
  } else if (key === "n" || key === "p") {
    byId(key === "n" ? "next-match" : "previous-match").click();
  } else if (isInSource) {
    return;
  } else if (key in STEPS) {
    const rows = rowsOf(list);
    const place = focusedRow(list) ? rows.indexOf(focusedRow(list)) + STEPS[key] : rows.indexOf(currentRow(list));
    rows[Math.max(0, Math.min(place, rows.length - 1))]?.focus();
  } else if (key === "s" || key === "ArrowRight") {
    currentRow(list)?.click();
    byId("source-lines").focus();
  } else {
    return;
  }
  event.preventDefault();
}

addEventListener("keydown", press);
for (const list of document.querySelectorAll(".rows")) list.addEventListener("focusin", () => admitTab(list));
