// @ts-check
// A story in work: its stages and its agents.

import { h } from "../dom.js";
import { capital, duration, money, secondsSince } from "../format.js";
import { mismatch, modelName, roleName, storyLink } from "../parts.js";

/** @param {Card} story */
export function card(story) {
  const now = story.stages.indexOf(story.stage);
  const stage = (/** @type {string} */ name, /** @type {number} */ position) =>
    h(`li.${position < now ? "done" : position === now ? "now" : "ahead"}`, { "aria-current": position === now && "step" }, name);
  return h("article.panel.card", { "data-key": story.story },
    h("header", {},
      h("h2", {}, storyLink(story.story, story.title)),
      h("span.aside", {}, [`Round ${story.round} of ${story.most_rounds}`, duration(secondsSince(story.since)), money(story.cost_usd)].join(" · "))),
    h("ol.stages", { "aria-label": "Stages" }, story.stages.map(stage)),
    h("ul.agents", {}, story.agents.map(agent), story.own_step && ownStep(story.own_step)));
}

/** @param {Agent} agent */
function agent({ role, ran_on, doing, last_result, seconds, cost_usd }) {
  return h(`li.agent.${doing ? "at-work" : "resting"}`, { "data-key": role },
    roleName(role),
    modelName(ran_on),
    action(doing ? doing.action || "Thinking" : capital(last_result)),
    h("span.figure", {}, duration(seconds + (doing ? secondsSince(doing.since) : 0))),
    // Claude Code tells a stage's cost only as it ends.
    h("span.figure", {}, cost_usd ? money(cost_usd) : "–"),
    mismatch(ran_on));
}

/** @param {Doing} doing */
const ownStep = (doing) =>
  h("li.agent.at-work", { "data-key": "" },
    h("span.role", {}, "Foreman"), h("span.model", {}, "No tokens"), action(capital(doing.action)),
    h("span.figure", {}, duration(secondsSince(doing.since))), h("span.figure", {}, "–"));

/** @param {string} text */
const action = (text) => h("span.action", { title: text }, text);
