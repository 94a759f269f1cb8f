// @ts-check
// The command centre: what is at work now.

import { get } from "../api.js";
import { h } from "../dom.js";
import { capital, count, duration, money, when } from "../format.js";
import { blank, heading, nothing, notice, panel, pill, prose, rows, step, storyLink, tiles } from "../parts.js";
import { link, linkHere } from "../route.js";
import { card } from "./card.js";

/** @param {Record<string, string>} query @param {Promise<Headline>} headline */
export async function centre({ before }, headline) {
  /** @type {[Centre, Feed, Headline]} */
  const [now, feed, { waiting }] = await Promise.all([get("centre"), get("feed", { before }), headline]);
  const { counts } = now;
  const idle = counts.all
    ? "Start one with `foreman build <id>`, or the backlog with `foreman run`."
    : 'Try `foreman build "a sentence that says what you want"`, and watch it here.';
  return [
    heading("Command centre", null),
    now.pause && notice(`Paused until ${when(now.pause.until)}: ${now.pause.reason}`),
    now.warnings.map((warning) => notice(warning)),
    tiles([
      { label: "In work", value: String(now.cards.length) },
      { label: "Waiting on you", value: String(waiting), href: link("waiting"), tone: waiting > 0 && "warn" },
      { label: "Ready to build", value: String(counts.ready), href: link("stories", { show: "ready" }) },
      { label: "Done", value: String(counts.done), note: `of ${counts.all}`, href: link("stories", { show: "done" }) },
    ]),
    h("div.columns", { "data-key": "columns" },
      h("div.stack", {},
        now.cards.length ? now.cards.map(card) : blank("No story is in work", idle),
        now.latest.length > 0 && panel("Latest stories", h("a", { href: link("stories") }, "All stories"), rows(now.latest.map(latest)))),
      h("div.stack", {}, background(now), events(feed, before))),
  ];
}

/** @param {StoryRow} row */
const latest = (row) =>
  h("li.line", { "data-key": row.story }, storyLink(row.story, row.title),
    h("span.figure.wide", {}, count(row.rounds, "round")), h("span.figure.wide", {}, money(row.cost_usd)), h("span.end", {}, pill(row.standing)));

/** @param {Centre} now */
function background({ jobs, tasks, flows, work_left_out }) {
  /** @param {string} kind @param {string} label @param {string} status @param {string} detail @param {import("../dom.js").Child} [meter] */
  const row = (kind, label, status, detail, meter) =>
    h("li.work", {}, h("div.line", {}, h("span.title", {}, label), pill(status)), h("p.hint", {}, `${kind} · ${detail}`), meter);
  const work = (/** @type {string} */ kind) => (/** @type {Work} */ { label, status, seconds, error, step, progress }) =>
    row(kind, label, status, [duration(seconds), error ?? step ?? progress].filter(Boolean).join(" · "),
      typeof progress === "number" && status === "running" && h("progress", { value: progress, max: 100 }));
  const flow = (/** @type {Flow} */ { flow, status, done, members }) => row("Flow", flow, status, `${done} of ${members} done`);
  const all = [...flows.map(flow), ...tasks.map(work("Task")), ...jobs.map(work("Job"))];
  return panel("Jobs, tasks and flows", work_left_out > 0 && `${work_left_out} more not shown`,
    all.length ? rows(all) : nothing("None. `foreman job run` and `foreman task start` begin one."));
}

/** @param {Feed} feed @param {string | undefined} before */
function events({ entries, older }, before) {
  const entry = (/** @type {Entry} */ { id, at, subject, is_story, text, tone, facts }) =>
    h(`li.${tone}`, { "data-key": id },
      h("p", {},
        is_story ? h("a.id", { href: link("story", { id: subject }) }, subject) : h("span.id", {}, subject), " ", prose(capital(text)),
        facts.length > 0 && h("small", {}, facts.join(" · "))),
      h("time", { datetime: at }, when(at)));
  return panel("Events", null,
    entries.length ? h("ol.feed", {}, entries.map(entry)) : nothing("Nothing has happened yet."),
    Boolean(older || before) && h("footer.pager", {},
      step("Newest", Boolean(before) && linkHere({ before: null })), step("Older", older !== null && linkHere({ before: older }))));
}
