// What to do: choosing whom to protect, or trying a plan, beside no action and the simple rules.
import { curveChart } from "./curve.js";
import { counted, fill, html, number, oneAtATime } from "./dom.js";
import { bar, card, folded, quiet } from "./parts.js";

const NAMED = 40;

const partsOf = (text, mark) => text.split(mark).map((part) => part.trim()).filter(Boolean);

/** Names may be shared, so each has its id beside it. */
export function namesText(ids, named = []) {
  const names = new Map(named.filter(({ id, name }) => name !== id).map(({ id, name }) => [id, `${name} (${id})`]));
  return ids.map((id) => names.get(String(id)) ?? id).join(", ");
}

function planResult(plan) {
  const rows = [["The plan", plan.expected_size, plan.standard_error], ["No action", plan.baseline_size, plan.baseline_error],
    ...plan.rules.map((rule) => [`Protect ${number(rule.nodes)}: ${rule.rule}`, rule.expected_size, rule.standard_error])];
  const most = Math.max(1e-9, ...rows.map((row) => row[1]));
  const chosen = html("p", { class: "scroll prose", tabindex: 0 }, `Protect: ${namesText(plan.protect, plan.named)}`);
  const points = plan.curve.map(([interval, planned]) => [interval, planned, planned, planned]);
  return [
    html("p", { class: "headline" }, `${number(plan.expected_size)} cases, against ${number(plan.baseline_size)}`),
    quiet(`Ever infected ${plan.steps ? `by interval ${plan.interval + plan.steps}` : "in the end"}, with the plan and with no action.`),
    plan.protect.length > NAMED ? folded(`Protect ${counted(plan.protect.length, "node")}`, chosen) : plan.protect.length > 0 && chosen,
    plan.close.length > 0 && quiet(`Close: ${plan.close.join("; ")} (${counted(plan.closed_edges, "edge")})`),
    html("ol", { class: "shares", "aria-label": "Nodes ever infected under each plan" }, rows.map(([name, size, error]) =>
      html("li", { title: `Standard error ${number(error)}` }, html("span", {}, name), bar(size / most), html("span", {}, number(size))))),
    points.length > 1 && [html("h3", { class: "small" }, "Infected at each interval, not the total so far"),
      curveChart(points, plan.curve.map(([interval, , without]) => [interval, without])).element, quiet("The dashed line is with no action.")],
    html("p", { class: "prose small" }, plan.text),
  ];
}

/** `ask` sends a plan to the server. A report has none, and shows only the plan that it was made with. `typed` fills the form. */
export function planCard(made, typed, snapshot, ask) {
  const output = html("div", { class: "planned", role: "region", "aria-label": "The plan's result", "aria-live": "polite" }, made && planResult(made));
  if (!ask) return made && card("What to do", output);
  const field = (label, attributes, wide) => html("label", { class: wide && "wide" }, label, html("input", { autocomplete: "off", ...attributes }));
  const starts = [["now", "These cases"], ["isolate", "These cases, who can be isolated"], ["before", "An outbreak yet to come"]];
  const said = html("div", { "aria-live": "polite" });
  const button = html("button", { class: "primary" }, "Try the plan");

  const tryPlan = oneAtATime(async () => {
    const asked = Object.fromEntries(new FormData(form));
    const { count, close, against } = asked;
    const { nodes, interval, steps } = snapshot;
    const start = against === "before" ? { initial: 1, steps } : { nodes, interval, steps, isolate: against === "isolate" };
    fill(said, quiet("Simulating…"));
    try {
      const plan = await ask(asked, { count: Number(count), close: partsOf(close, ";"), ...start });
      fill(output, plan && planResult(plan));
      fill(said);
    } catch (error) {
      fill(said, html("p", { class: "prose", role: "alert" }, error.message), output.firstChild && quiet("Below is the plan from before."));
    }
  });

  const form = html("form", { onsubmit: (event) => { event.preventDefault(); tryPlan(); } },
    field("Nodes to choose", { name: "count", type: "number", min: 0, placeholder: "0" }),
    field("Protect", { name: "protect", placeholder: "Names or ids, with commas between" }, true),
    field("Close", { name: "close", placeholder: "ward=B; kind=visit" }, true),
    html("label", {}, "Against", html("select", { name: "against" }, starts.map(([value, text]) => html("option", { value }, text)))),
    button);
  for (const name of typed ? ["count", "protect", "close", "against"] : []) form.elements[name].value = typed[name] ?? "";
  if (typed && !made) tryPlan();
  return card("What to do", form, said, output);
}
