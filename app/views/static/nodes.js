// Where the served page gets a node's details, and how any tab sends a node to another.
import { request } from "./server.js";

/** page.js turns to the tab, and hands `detail` to its `take`. */
export const sendTo = (tab, detail) => dispatchEvent(new CustomEvent("handover", { detail: { tab, ...detail } }));

/** For an inspector. `around` are the ids that go along to the Explore tab. */
export const nodeSource = (around = []) => ({
  node: (id) => request("view/node", { id }),
  explore: (id) => sendTo("explore", { id, around }),
});

export const detailsOf = (nodes) => request("view/details", { ids: nodes.map(({ id }) => id) });
