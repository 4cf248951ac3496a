// The numbered lines of an original, with buttons that fetch the pages before and after.

import { html } from "./dom.js";
import { direction } from "./wording.js";

/** `fetchPage` takes the `start` or the `end` of a page. */
export function showPage(view, page, fetchPage) {
  const more = (label, edge, insert) => {
    const click = async ({ target: button }) => {
      button.disabled = true;
      const next = await fetchPage(edge).finally(() => (button.disabled = false));
      if (button.isConnected) insert(button, next);
    };
    return html("button", { class: "more", click }, label);
  };
  const earlier = ({ start }) =>
    start === 0
      ? ""
      : more("Earlier lines", { end: start }, (button, next) => {
          const fromBottom = view.scrollHeight - view.scrollTop;
          button.replaceWith(earlier(next), lines(next));
          view.scrollTop = view.scrollHeight - fromBottom;
        });
  const later = ({ end, size }) =>
    end >= size
      ? ""
      : more("Later lines", { start: end }, (button, next) => button.replaceWith(lines(next), later(next)));

  view.replaceChildren(earlier(page), lines(page), later(page));
  const mark = view.querySelector("mark.focus");
  view.scrollTop = 0;
  if (mark)
    view.scrollTop = mark.getBoundingClientRect().top - view.getBoundingClientRect().top - view.clientHeight / 3;
}

function lines({ pieces, first_line, focus }) {
  const rows = [[]];
  pieces.forEach((piece, index) => {
    piece.split("\n").forEach((text, part) => {
      if (part) rows.push([]);
      if (text)
        rows.at(-1).push(index % 2 ? html("mark", { class: index >> 1 === focus ? "focus" : null }, text) : text);
    });
  });
  if (!rows.at(-1).length) rows.pop();
  const row = (parts, index) => {
    const text = html("span", {}, parts);
    text.dir = direction(text.textContent);
    return html("div", { class: "line", "data-line": first_line + index }, text);
  };
  return html("div", {}, rows.map(row));
}
