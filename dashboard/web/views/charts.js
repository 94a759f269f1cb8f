// @ts-check
// Charts made of plain elements, so that they take the page's theme and width.

import { h } from "../dom.js";
import { capital, money } from "../format.js";
import { colourOf, roleName } from "../parts.js";
import { link } from "../route.js";

/** The lowest round figure that is not below `value`. @param {number} value */
function ceiling(value) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(value, 0.02)));
  return unit * ([1, 2, 3, 4, 6, 8].find((step) => step * unit >= Math.max(value, 0.02)) ?? 10);
}

/** A column for each story, stacked by role. @param {Reported[]} stories @param {string[]} roles */
export function costColumns(stories, roles) {
  const top = ceiling(Math.max(...stories.map((story) => story.cost_usd)));
  const column = (/** @type {Reported} */ { story, title, cost_usd, cost_by_role }) =>
    h("a.column", { href: link("story", { id: story }), "aria-label": `${story}: ${money(cost_usd)}`, title: `${title}: ${money(cost_usd)}` },
      h("span.pile", { style: `height: ${(cost_usd / top) * 100}%` }, roles.filter((role) => cost_by_role[role] > 0).map((role) =>
        h("span", { style: `${colourOf(role)}; flex-grow: ${(cost_by_role[role] / cost_usd) * 100}`, title: `${capital(role)}: ${money(cost_by_role[role])}` }))),
      h("span.id", {}, story));
  return h("figure.chart", {},
    h("div.plot", {},
      h("div.axis", { "aria-hidden": "true" }, [top, top / 2, 0].map((usd) => h("span", {}, money(usd)))),
      h("div.piles", {}, stories.map(column))),
    h("figcaption", {}, roles.map(roleName)));
}

/** @param {{ label: import("../dom.js").Child, value: number, figure: string, style?: string }[]} series */
export function bars(series) {
  const top = Math.max(...series.map(({ value }) => value)) || 1;
  return h("ul.bars", {}, series.map(({ label, value, figure, style }) =>
    h("li", { style },
      h("span.grow", {}, label), h("span.figure", {}, figure),
      h("span.track", {}, h("span.bar", { style: `width: ${(value / top) * 100}%` })))));
}
