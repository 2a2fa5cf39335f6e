// Requests to the server. Paths are relative, so the page works wherever the app is mounted.

const KEY = `graphwright key for ${location.pathname}`;
let unlocking = null;

function askForKey(refused) {
  const dialog = document.getElementById("key");
  const form = dialog.querySelector("form");
  dialog.querySelector(".refusal").textContent = refused ? "That key was not accepted." : "";
  dialog.showModal();
  return new Promise((resolve, reject) => {
    form.onsubmit = (event) => {
      event.preventDefault();
      // A header holds bytes, and the server compares them as UTF-8.
      sessionStorage.setItem(KEY, String.fromCharCode(...new TextEncoder().encode(form.elements.key.value.trim())));
      form.reset();
      dialog.close();
      resolve();
    };
    dialog.oncancel = () => reject(new Error("This server needs a key."));
  }).finally(() => (unlocking = null));
}

export async function send(path, body, signal) {
  for (;;) {
    const key = sessionStorage.getItem(KEY);
    const headers = { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) };
    const response = await fetch(path, { method: body ? "POST" : "GET", body: JSON.stringify(body), headers, signal })
      .catch(() => Promise.reject(new Error("The server cannot be reached. Is it still running?")));
    if (response.ok) return response;
    if (response.status !== 401) throw new Error(await complaint(response));
    sessionStorage.removeItem(KEY);
    await (unlocking ??= askForKey(key !== null));
  }
}

async function complaint(response) {
  const { detail } = await response.json().catch(() => ({}));
  if (Array.isArray(detail)) return detail.map((fault) => `${fault.loc.at(-1) ?? "Input"}: ${fault.msg}`).join("\n");
  return detail ?? `The server replied with status ${response.status}.`;
}

export const request = async (path, body, signal) => (await send(path, body, signal)).json();

/** Runs a workflow. Events bring new steps and at last the rest of the result, and `onstate` gets the merged state. */
export async function runWorkflow(name, input, signal, onstate) {
  const response = await send(`${name}/stream`, { input }, signal);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  const state = {};
  let pending = "";
  for (;;) {
    const { value, done } = await reader.read().catch(() => ({ done: true }));
    if (done) throw new Error("The connection closed before the run ended.");
    const events = (pending + value).split(/\r?\n\r?\n/);
    pending = events.pop();
    for (const event of events) {
      const lines = event.split(/\r?\n/);
      const field = (start) => lines.filter((line) => line.startsWith(start)).map((line) => line.slice(start.length)).join("\n");
      const kind = field("event: ");
      if (kind === "end") return state;
      if (kind === "error") throw new Error(JSON.parse(field("data: ")).message);
      if (kind !== "data") continue;
      const part = JSON.parse(field("data: "));
      for (const key in part) state[key] = key in state ? [...state[key], ...part[key]] : part[key];
      onstate(state);
    }
  }
}
