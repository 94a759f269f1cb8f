// @ts-check
// The navigation: a rail on a wide screen, a tab bar on a phone.

import { h } from "./dom.js";
import { link } from "./route.js";

/** Each icon is one path on a 24 by 24 grid. */
export const TABS = [
  { view: "centre", label: "Command centre", short: "Now", icon: "M3 12h4l3-7 4 14 3-7h4" },
  { view: "waiting", label: "Waiting on you", short: "Waiting", icon: "M3 13l3-8h12l3 8v6H3zM3 13h5l1.5 3h5l1.5-3h5" },
  { view: "stories", label: "Stories", short: "Stories", icon: "M9 6h11M9 12h11M9 18h11M4 6h1M4 12h1M4 18h1" },
  { view: "report", label: "Report", short: "Report", icon: "M4 20h16M7 16v-5M12 16V5M17 16V8" },
  { view: "settings", label: "Settings", short: "Settings", icon: "M4 8h9m4 0h3M4 16h3m4 0h9M13 5h4v6h-4zM7 13h4v6H7z" },
];
const THEME_ICON = "M20 14.5A8.5 8.5 0 1 1 9.5 4 7.5 7.5 0 0 0 20 14.5z";

/** @param {string} outline */
function icon(outline) {
  const [svg, path] = ["svg", "path"].map((name) => document.createElementNS("http://www.w3.org/2000/svg", name));
  svg.setAttribute("viewBox", "0 0 24 24");
  path.setAttribute("d", outline);
  svg.append(path);
  return h("span.icon", { "aria-hidden": "true" }, svg);
}

export function applyTheme() {
  document.documentElement.style.colorScheme = localStorage.getItem("theme") ?? "";
}

/** Switching back to the system's own theme follows the system again. */
function switchTheme() {
  if (localStorage.getItem("theme")) localStorage.removeItem("theme");
  else localStorage.setItem("theme", matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark");
  applyTheme();
}

/** @param {string} current @param {Headline | undefined} headline @param {boolean} isConnected */
export function rail(current, headline, isConnected) {
  /** @type {Record<string, number | undefined>} */
  const badges = { centre: headline?.in_work, waiting: headline?.waiting };
  const tab = (/** @type {typeof TABS[0]} */ { view, label, short, icon: outline }, /** @type {number} */ index) =>
    h("a", { href: link(view), "aria-current": view === current && "page", "aria-keyshortcuts": index + 1 },
      icon(outline), h("span.long", {}, label), h("span.short", {}, short),
      badges[view] ? h(`span.badge.${view}`, {}, String(badges[view])) : h("kbd", { "aria-hidden": "true" }, String(index + 1)));
  return [
    h("div.brand", {}, h("img", { src: "/icon.svg", alt: "" }), h("div", {}, h("strong", {}, "Foreman"), h("span", {}, headline?.project))),
    h("nav", { "aria-label": "Views" }, TABS.map(tab)),
    h("div.foot", {},
      h(`span.connection.${isConnected ? "good" : "bad"}`, { role: "status" }, isConnected ? "Live" : "Not connected"),
      h("button.plain", { onclick: switchTheme, "aria-label": "Switch between light and dark", title: "Light or dark" }, icon(THEME_ICON))),
  ];
}
