// @ts-check
// The morning page, riskiest first.

import { getOnce } from "../api.js";
import { h } from "../dom.js";
import { capital, compact, count, dayAndTime, duration, money } from "../format.js";
import * as parts from "../parts.js";
import { here, link } from "../route.js";
import { bars, costColumns } from "./charts.js";

const { blank, colourOf, heading, mismatch, modelName, nothing, pager, panel, pill, prose, roleName, rows, segments, storyLink, tiles } = parts;
const PAGE_SIZE = 12;

/** @param {Record<string, string>} query @param {Promise<Headline>} headline */
export async function report({ since }, headline) {
  /** @type {MorningReport} */
  const report = await getOnce("report", { since }, await headline);
  const { waiting, worth_a_look, proven, unfinished, total } = report;
  const stories = [...worth_a_look, ...proven, ...unfinished].sort((a, b) => b.cost_usd - a.cost_usd);
  const top = heading("Report", `${capital(report.covers)}, from ${dayAndTime(report.since)}`,
    segments("since", [["", "Last run"], ["24h", "24 hours"], ["7d", "7 days"], ["30d", "30 days"]]));
  if (!stories.length && !waiting.length) return [top, blank("Nothing to report", "No story was worked on in this time.")];
  const question = (/** @type {MorningReport["waiting"][0]} */ { story, summary }) =>
    h("li.line", {}, h("span.id", {}, story), h("span.grow", {}, prose(summary)), h("a.button", { href: link("waiting") }, "Answer"));
  return [
    top,
    tiles([
      { label: "Shipped or built", value: String(worth_a_look.length + proven.length), note: `of ${stories.length}` },
      { label: "Cost", value: money(total.cost_usd) },
      { label: "Tokens", value: compact(total.tokens_in + total.tokens_out), note: `${compact(total.tokens_out)} out` },
      { label: "Agents' time", value: duration(total.seconds) },
    ]),
    paged("Waiting on you", "waiting", waiting, (items) => rows(items.map(question))),
    paged("Shipped, but worth a look", "look", worth_a_look, storyRows),
    paged("Shipped and proven", "proven", proven, storyRows),
    paged("Not shipped", "unfinished", unfinished, storyRows),
    paged("Learned or retired", "learned", report.learned, (items) => rows(items.map(({ id, status, text }) =>
      h("li.line", {}, h("span.id", {}, id), h("span.grow", {}, prose(text)), pill(status))))),
    report.roles.length > 0 && spending(report, stories),
  ];
}

/** @template Item @param {string} title @param {string} key @param {Item[]} all @param {(items: Item[]) => import("../dom.js").Child} show */
function paged(title, key, all, show) {
  const pages = Math.ceil(all.length / PAGE_SIZE);
  const page = Math.min(Math.max(Number(here().query[key]) || 1, 1), pages);
  const items = all.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE);
  return all.length > 0 && panel(title, String(all.length), show(items), pager({ items, page, pages, total: all.length }, key));
}

/** @param {Reported[]} stories */
const storyRows = (stories) =>
  rows(stories.map(({ story, title, standing, rounds, cost_usd, concerns }) =>
    h("li", {},
      h("div.line", {}, storyLink(story, title),
        h("span.figure.wide", {}, count(rounds, "round")), h("span.figure.wide", {}, money(cost_usd)), h("span.end", {}, pill(standing))),
      concerns.map(({ kind, text }) => h("p.concern", {}, pill(kind, "warn"), h("span", {}, prose(text)))))));

/** @param {string} first @param {[name: Node, rounds: number, spent: Spent][]} lines */
const spendingTable = (first, lines) =>
  h("table", {},
    h("thead", {}, h("tr", {}, h("th", {}, first), h("th.figure.wide", {}, "Rounds"), h("th.figure.wide", {}, "Tokens in"),
      h("th.figure.wide", {}, "Tokens out"), h("th.figure", {}, "Time"), h("th.figure", {}, "Cost"))),
    h("tbody", {}, lines.map(([name, rounds, spent]) =>
      h("tr", {}, h("td.grow", {}, name), [String(rounds), compact(spent.tokens_in), compact(spent.tokens_out)].map((text) => h("td.figure.wide", {}, text)),
        [duration(spent.seconds), money(spent.cost_usd)].map((text) => h("td.figure", {}, text))))));

/** @param {MorningReport} report @param {Reported[]} stories The costliest first. */
function spending({ roles, models, findings, denials }, stories) {
  const model = (/** @type {MorningReport["models"][0]} */ used) =>
    h("li.line.wraps", {}, roleName(used.role), modelName(used), mismatch(used), h("span.figure.grow", {}, count(used.stages, "stage")));
  return [
    paged("Cost by story", "cost", stories, (items) => [
      costColumns(items, roles.map(({ role }) => role)),
      spendingTable("Story", items.map((story) => [storyLink(story.story, story.title), story.rounds, story])),
    ]),
    h("div.halves", { "data-key": "roles" },
      panel("Cost by role", null, spendingTable("Role", roles.map((role) => [roleName(role.role), role.rounds, role]))),
      panel("Time by role", null, bars(roles.map(({ role, seconds }) => ({ label: capital(role), value: seconds, figure: duration(seconds), style: colourOf(role) }))))),
    panel("Models", null, rows(models.map(model))),
    h("div.halves", { "data-key": "tallies" }, tally("Commonest findings", findings), tally("Commonest denials", denials)),
  ];
}

/** @param {string} title @param {Tally[]} tallies */
function tally(title, tallies) {
  const series = tallies.map((line) => ({ label: prose(line.what), value: line.count, figure: `${line.count}× in ${count(line.stories, "story", "stories")}` }));
  return panel(title, null, series.length ? bars(series) : nothing("None."));
}
