// A workflow's run, with its steps shown as they happen.
import { clip, fill, html } from "./dom.js";
import { card, ending, notice, sideBySide, stepItem } from "./parts.js";
import { runWorkflow } from "./server.js";

const running = new Map();

export const stop = (name) => running.get(name)?.abort("superseded");

/** The result; or else null, with the cause in `output`. A new run of a workflow ends the one before. */
export async function runInto(output, name, input) {
  const control = new AbortController();
  stop(name);
  running.set(name, control);
  const steps = html("ol", { class: "steps", "aria-live": "polite" });
  const halt = () => { control.abort(); document.querySelector(`#${name} > form input`).focus(); };
  const working = html("div", { class: "working" }, html("span", {}, "Working…"), html("button", { type: "button", onclick: halt }, "Stop"));
  const log = card("Steps", steps, working);
  fill(output, sideBySide(log, html("div", { class: "card waiting" })));
  try {
    return await runWorkflow(name, input, control.signal, (state) =>
      steps.append(...(state.trace ?? state.steps ?? []).slice(steps.children.length).map(stepItem)));
  } catch (error) {
    if (!log.isConnected) return null;
    working.remove();
    const why = control.signal.aborted ? notice("Stopped", "You stopped this run.", "wary") : ending("error", error.message);
    fill(output, sideBySide(why, steps.children.length > 0 && log));
    return null;
  }
}

/** Puts a view into `output` when it is ready, unless something else has gone there meanwhile. */
export async function showIn(output, making) {
  const before = output.firstChild;
  const view = await making.catch((error) => ending("error", error.message));
  if (output.firstChild !== before) return;
  fill(output, view);
  fill(document.getElementById("spoken"), clip(output.querySelector(".card")?.innerText ?? "", 300));
}
