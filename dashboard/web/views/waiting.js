// @ts-check
// Waiting on you: each decision, answered with one click.

import { get, post } from "../api.js";
import { h } from "../dom.js";
import { capital, count } from "../format.js";
import { act, blank, heading, pager, prose, storyLink } from "../parts.js";

/** Notes by decision, so that a look at another view loses none. @type {Map<string, string>} */
const drafts = new Map();

/** @param {Record<string, string>} query */
export async function waiting({ page }) {
  /** @type {Page<Waiting>} */
  const open = await get("decisions", { page });
  return [
    heading("Waiting on you", open.total > 0 && `${count(open.total, "decision")}, oldest first`),
    open.total
      ? h("div.stack.narrow", { "data-key": "decisions" }, open.items.map(decision), pager(open))
      : blank("Nothing is waiting on you", "When a story or a task needs your word, its question appears here."),
  ];
}

/** @param {Waiting} decision */
function decision({ id, story, title, summary, explanation, recommendation, options, label, takes_free_text, takes_a_note }) {
  /** @param {SubmitEvent & { target: HTMLFormElement }} event */
  function answer(event) {
    event.preventDefault();
    const { option, note } = Object.fromEntries(new FormData(event.target, event.submitter));
    const fields = /** @type {HTMLFieldSetElement} */ (event.target.querySelector("fieldset"));
    fields.disabled = true;
    act(() => post("answer", option ? { item: id, option, note: note || null } : { item: id, option: note }));
  }
  const choice = (/** @type {Waiting["options"][0]} */ { label, hint }) =>
    h(`button.choice${label === recommendation ? ".recommended" : ""}`, { name: "option", value: label, onclick: ignoreRepeat },
      h("strong", {}, capital(label), label === recommendation && h("span.pill.busy", {}, "Recommended")),
      h("span", {}, prose(capital(hint))));
  const oninput = (/** @type {{ target: HTMLInputElement }} */ { target }) => drafts.set(id, target.value);
  const prompt = takes_free_text ? "Your answer" : "A note for the agents (optional)";
  return h("form.panel.decision", { "data-key": id, onsubmit: answer },
    h("header", {}, title === null ? h("span.id", {}, label) : storyLink(story, title), h("span.aside", {}, id)),
    h("fieldset", {},
      h("h2", {}, prose(summary)),
      explanation && h("p.explanation", {}, prose(explanation)),
      takes_a_note && h("div.line", {},
        h("input", { name: "note", value: drafts.get(id) ?? "", oninput, placeholder: prompt, "aria-label": prompt, autocomplete: "off" }),
        // Enter presses a form's first button, and in a note it must choose nothing.
        h("button.button", { disabled: !takes_free_text, hidden: !takes_free_text }, "Answer")),
      h("div.choices", {}, options.map(choice))));
}

/** The second click of a double click would land on the decision that has moved up. @param {MouseEvent} event */
function ignoreRepeat(event) {
  if (event.detail > 1) event.preventDefault();
}
