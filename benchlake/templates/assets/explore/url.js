// The address holds the whole view, so that a reload, the back button and a shared link all show the same.

export const parameters = () => new URLSearchParams(location.search);

/** Sets parameters, and removes those given as null. With `isStep`, the back button undoes the change. */
export function setParameters(changes, { isStep = false } = {}) {
  const url = new URL(location.href);
  for (const [name, value] of Object.entries(changes)) {
    if (value == null) url.searchParams.delete(name);
    else url.searchParams.set(name, value);
  }
  if (url.href !== location.href) history[isStep ? "pushState" : "replaceState"](null, "", url);
}
