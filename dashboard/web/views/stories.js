// @ts-check
// The backlog, with what each story waits for.

import { get } from "../api.js";
import { h } from "../dom.js";
import { capital, money, when } from "../format.js";
import { blank, heading, notice, pager, pill, segments, storyLink } from "../parts.js";
import { link, linkHere } from "../route.js";

/** @param {Record<string, string>} query */
export async function stories({ show, search, page }) {
  /** @type {Listing} */
  const listing = await get("stories", { show, search, page });
  const filters = /** @type {const} */ (["all", "open", "ready", "done"]);
  const oninput = (/** @type {{ target: HTMLInputElement }} */ { target }) => location.replace(linkHere({ search: target.value, page: null }));
  const none = listing.counts.all
    ? blank("No story matches", "Try other words, or another filter.")
    : blank("There are no stories yet", "A story is a Markdown file that says when it is done. `foreman init` writes an example.");
  return [
    heading("Stories", null,
      h("input", { type: "search", value: search ?? "", placeholder: "Search  /", "aria-label": "Search by id or title", oninput }),
      segments("show", filters.map((name) => [name === "all" ? "" : name, [capital(name), h("small", {}, String(listing.counts[name]))]]))),
    listing.problems.map((problem) => notice(problem)),
    listing.total ? h("section.panel", {}, table(listing.items), pager(listing)) : none,
  ];
}

/** @param {Listed[]} items */
const table = (items) =>
  h("table.backlog", {},
    h("thead", {}, h("tr", {},
      h("th", {}, "Story"), h("th.wide", {}, "Depends on"), ["Rounds", "Cost", "Updated"].map((name) => h("th.figure.wide", {}, name)), h("th.end", {}, "Status"))),
    h("tbody", {}, items.map(({ id, title, standing, depends_on, record }) =>
      h("tr", { "data-key": id },
        h("td.grow", {}, storyLink(id, title), depends_on.length > 0 && h("div.slim", {}, dependencies(depends_on))),
        h("td.wide", {}, dependencies(depends_on)),
        h("td.figure.wide", {}, record && String(record.rounds)),
        h("td.figure.wide", {}, record && money(record.cost_usd)),
        h("td.figure.wide", {}, record && when(record.updated)),
        h("td.end", {}, pill(standing))))));

/** @param {Dependency[]} needed */
export const dependencies = (needed) =>
  h("span.chips", {}, needed.map(({ id, is_met }) =>
    h(`a.chip.${is_met ? "met" : "unmet"}`, { href: link("story", { id }), title: `${id} is ${is_met ? "done" : "not done"}` }, id)));
