// Confirming or correcting an answer.
import { fill, html } from "./dom.js";
import { request } from "./server.js";

export function teachingForm({ question, status, program, answer }) {
  const said = html("p", { role: "status", tabindex: -1, class: "quiet" });
  const box = html("textarea", { rows: 3, required: true });
  const correction = html("form", { hidden: true, onsubmit: correct },
    html("label", { class: "wide" }, "The right answer, one item a line", box), html("button", {}, "Teach"));
  const answered = status === "answered";
  const controls = html("fieldset", {},
    html("div", { class: "verdict" }, html("span", {}, answered ? "Is this right?" : "Do you know the answer?"),
      answered && html("button", { type: "button", onclick: () => teach(program ? { program } : { answer }) }, "Confirm"),
      html("button", { type: "button", onclick: () => { correction.hidden = false; box.focus(); } }, answered ? "Correct it" : "Give it")),
    correction);

  function correct(event) {
    event.preventDefault();
    teach({ answer: box.value.split("\n").map((line) => line.trim()).filter(Boolean) });
  }

  async function teach(lesson) {
    fill(said, "Teaching…").focus();
    controls.disabled = true;
    const { learned, reason } = await request("feedback", { question, ...lesson }).catch((error) => ({ reason: error.message }));
    controls.disabled = false;
    controls.hidden = Boolean(learned);
    said.className = learned ? "learned" : "warning";
    fill(said, learned ? "Learned. It counts from the next question on." : `Not learned. ${reason}`);
  }

  return html("div", { class: "teaching" }, controls, said);
}
