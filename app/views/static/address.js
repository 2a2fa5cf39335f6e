// The page's place in the browser's history. An entry keeps whole results, and its address how to get them again.

export const linkTo = (tab, wanted) =>
  `${location.origin}${location.pathname}#${tab}${wanted ? `=${encodeURIComponent(JSON.stringify(wanted))}` : ""}`;

/** The tab that the address names, and what it asks for there. */
export function linked() {
  const [tab, text] = location.hash.slice(1).split(/=(.*)/s);
  try {
    return { tab, wanted: text && JSON.parse(decodeURIComponent(text)) };
  } catch {
    return { tab, broken: true };
  }
}

export function remember(state, link, { anew = true } = {}) {
  const keep = (kept) => history[anew ? "pushState" : "replaceState"](kept, "", link);
  try {
    keep(state);
  } catch {
    // Too large for the browser, so a reload goes by the address.
    keep(null);
  }
}
