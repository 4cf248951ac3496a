// The address holds the whole view, so that a reload or a shared link shows the same. Every view draws from it.

const current = () => new URLSearchParams(location.hash.slice(1));

export const get = (name) => current().get(name) ?? "";

/** The address of a view. What is empty is left out. */
export const of = (values) => `#${new URLSearchParams(Object.entries(values).filter(([, value]) => value))}`;

/** The present address, with some values changed. */
export const changed = (values) => of({ ...Object.fromEntries(current()), ...values });

/** A step that the browser's Back undoes. */
export function go(values) {
  if (changed(values) !== location.hash) history.pushState(null, "", changed(values));
  dispatchEvent(new Event("hashchange"));
}

/** A change too small for Back, such as a letter typed into a filter. */
export function amend(values) {
  history.replaceState(null, "", changed(values));
  dispatchEvent(new Event("hashchange"));
}

/** Sets each control that names a part of the address. */
export function fillControls() {
  for (const control of document.querySelectorAll("[data-address]")) {
    const value = get(control.dataset.address) || (control.options?.[0]?.value ?? "");
    if (control.value !== value) control.value = value;
  }
}

addEventListener("input", ({ target }) => target.dataset.address && amend({ [target.dataset.address]: target.value }));
