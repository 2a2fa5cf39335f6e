// Confirming or correcting an answer, and the Lessons tab. What would be learned is shown before it counts.
import { fill, html, oneAtATime } from "./dom.js";
import { card, folded, quiet, sideBySide, table } from "./parts.js";
import { request } from "./server.js";

const action = (text, onclick) => html("button", { type: "button", onclick }, text);

/** Says what was learned. */
export async function learnFromGuess(question, program) {
  const { learned, reason, words, reach } =
    await request("feedback", { question, program, guess: true }).catch((error) => ({ reason: error.message }));
  return learned ? [words.length ? "Learned:" : "Learned.", ...words, `It counts for ${reach}.`].join(" ") : `Not learned. ${reason}`;
}

export function teachingForm({ standalone: question, status, program, answer, unused = [] }) {
  const said = html("div", { role: "status", tabindex: -1, class: "quiet" });
  const box = html("textarea", { rows: 2, required: true, placeholder: "Names with commas between, a number, Yes or No" });
  const correction = html("form", { hidden: true, onsubmit: correct },
    html("label", { class: "wide" }, "The right answer", box), html("button", {}, "Teach"),
    action("The graph cannot answer this", () => teach({ unanswerable: true }, true)));
  const answered = status === "answered";
  const controls = html("fieldset", {},
    html("div", { class: "verdict" }, html("span", {}, answered ? "Is this right?" : "Do you know the answer?"),
      answered && action("Confirm", () => teach(program ? { program, guess: unused.length > 0 } : { answer }, true)),
      action(answered ? "Correct it" : "Give it", () => { correction.hidden = false; box.focus(); })),
    correction);

  function correct(event) {
    event.preventDefault();
    teach({ answer: box.value.split("\n").map((line) => line.trim()).filter(Boolean) }, true);
  }

  async function teach(lesson, dry_run) {
    said.className = "quiet";
    fill(said, "Working…").focus();
    controls.disabled = true;
    const { learned, reason, reading, reach, changes, words } =
      await request("feedback", { question, ...lesson, dry_run }).catch((error) => ({ reason: error.message }));
    controls.disabled = false;
    controls.hidden = Boolean(learned);
    said.className = learned ? "learned" : reason ? "warning" : "preview";
    if (learned || reason) return fill(said, learned ? "Learned. The Lessons tab can undo it." : `Not learned. ${reason}`);
    return fill(said, html("p", {}, "It would learn: ", html("b", {}, reading)), quiet([...words, `It counts for ${reach}.`].join(" ")),
      changes.length > 0 && table("Other answers that change", ["It also changes", "From", "To"], changes.map((c) => [c.question, c.before, c.after])),
      html("div", { class: "verdict" }, action("Keep it", () => teach(lesson, false)), action("Cancel", () => fill(said))));
  }

  return html("div", { class: "teaching" }, controls, said);
}

const KINDS = { example: "This question and others like it", "one question": "This question alone", definition: "Definition", alias: "Another name", description: "Description" };

/** Builds the Lessons tab, and returns what brings its list up to date. */
export function lessonsTab(panel, graph) {
  const box = html("input", { required: true, maxlength: 1100, placeholder: "profit is income less costs" });
  const [list, refusal, fault] = [html("div"), ...[0, 1].map(() => html("p", { class: "warning", role: "alert" }))];

  const undo = oneAtATime(async (id) => {
    fill(fault);
    await request("lessons/undo", { id }).catch((error) => fill(fault, error.message));
    await enter();
  });
  const define = oneAtATime(() => request("lessons/define", { text: box.value }).then(
    () => { box.value = ""; fill(refusal); return enter(); }, (error) => fill(refusal, error.message)));

  async function enter() {
    const lessons = await request("view/lessons").catch((error) => { fill(fault, error.message); });
    if (!lessons) return;
    const rows = lessons.map(({ id, kind, subject, lesson, words }) => [
      [html("b", {}, subject), html("p", {}, words ? `Finds ${words}.` : lesson), quiet(KINDS[kind]), words && folded("Program", html("code", {}, lesson))],
      action("Undo", () => undo(id))]);
    fill(list, rows.length ? table("Lessons", ["Lesson", ""], rows) : html("p", { class: "blank" }, "Confirm or correct an answer in the Ask tab."));
  }

  // With no model to read it, a definition could only turn the answers that have its term into guesses.
  const form = graph.has_model
    ? [html("form", { onsubmit: (event) => { event.preventDefault(); define(); } }, html("label", { class: "wide" }, "Definition", box), html("button", { class: "primary" }, "Define")),
      quiet("The model uses it whenever a question has the term."), refusal]
    : quiet("Only a language model can read a definition, and this server has none. To teach a word, correct an answer that has it.");
  fill(panel, sideBySide(card("Define a term", form), card("Lessons, latest first", list, fault)));
  return enter;
}
