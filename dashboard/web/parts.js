// @ts-check
// The pieces that several views are made of.

import { h, patch } from "./dom.js";
import { capital } from "./format.js";
import { here, link, linkHere } from "./route.js";

/** @typedef {import("./dom.js").Child} Child */

/** @type {Record<string, string>} */
const WORDS_BY_TONE = {
  good: "shipped built done passed approved",
  bad: "failed error crashed timed-out blocker",
  warn: "blocked waiting major",
  busy: "running starting in-progress",
  ready: "ready",
};

/** @param {string} word */
export const toneOf = (word) => Object.keys(WORDS_BY_TONE).find((tone) => WORDS_BY_TONE[tone].split(" ").includes(word)) ?? "quiet";

/** @param {string} word @param {string} tone */
export const pill = (word, tone = toneOf(word)) => h(`span.pill.${tone}`, {}, capital(word.replace(/[-_]/g, " ")));

const USUAL_ROLES = ["architect", "developer", "tester", "compliance", "security"];

/** A role has one colour everywhere. @param {string} role */
export function colourOf(role) {
  const usual = USUAL_ROLES.indexOf(role);
  const other = 5 + ([...role].reduce((sum, letter) => sum + letter.charCodeAt(0), 0) % 3);
  return `--colour: var(--series-${usual < 0 ? other : usual})`;
}

/** @param {string} role */
export const roleName = (role) => h("span.role", { style: colourOf(role) }, capital(role));

/** @param {RanOn | null} ranOn */
export const modelName = (ranOn) =>
  h("span.model", {}, ranOn?.model, ranOn?.via && [" ", h("span.via", {}, `via ${ranOn.via}`)]);

/** @param {RanOn | null} ranOn */
export const mismatch = (ranOn) => ranOn?.mismatch && h("span.mismatch", {}, ranOn.mismatch);

/** @param {string} id @param {string | null} title */
export const storyLink = (id, title) =>
  h("a.story", { href: link("story", { id }) }, h("span.id", {}, id), " ", h("span.title", {}, title));

/** Text in which `backticks` mark code. @param {string} text */
export const prose = (text) => text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? h("code", {}, part) : part));

/** @param {Child} title @param {Child} about @param {Child[]} tools */
export const heading = (title, about, ...tools) =>
  h("div.heading", {}, h("div", {}, h("h1", {}, title), about && h("p", {}, about)), h("div.tools", {}, tools));

/** @param {string} title @param {Child} aside @param {Child[]} content */
export const panel = (title, aside, ...content) =>
  h("section.panel", { "data-key": title, "aria-label": title }, h("header", {}, h("h2", {}, title), h("span.aside", {}, aside)), content);

/** @param {Child[]} items */
export const rows = (items) => h("ul.rows", {}, items);

/** @param {string} text */
export const nothing = (text) => h("p.nothing", {}, prose(text));

/** @param {string} title @param {string} hint */
export const blank = (title, hint) => h("div.blank", { "data-key": title }, h("h2", {}, title), h("p", {}, prose(hint)));

/** @param {string} text @param {Tone} tone */
export const notice = (text, tone = "warn") => h(`p.notice.${tone}`, {}, prose(text));

/** @param {{ label: string, value: string, note?: string, href?: string, tone?: Tone | false }[]} figures */
export const tiles = (figures) =>
  h("div.tiles", { "data-key": "tiles" }, figures.map(({ label, value, note, href, tone }) =>
    h(`${href ? "a" : "div"}.tile.${tone || "plain"}`, { href },
      h("span.label", {}, label), h("span.value", {}, value, note && h("small", {}, ` ${note}`)))));

/** Links that each set one part of the address. @param {string} key @param {[value: string, label: Child][]} choices */
export const segments = (key, choices) =>
  h("div.segments", { role: "group" }, choices.map(([value, label]) =>
    h("a", { href: linkHere({ [key]: value, page: null }), "aria-current": (here().query[key] ?? "") === value && "true" }, label)));

/** @param {string} label @param {string | false} href */
export const step = (label, href) => h("a.button", { href, "aria-disabled": !href && "true" }, label);

/** `key` holds the page's number in the address. @param {Page<unknown>} list */
export function pager({ page, pages }, key = "page") {
  if (pages < 2) return null;
  return h("footer.pager", {},
    h("span", {}, `Page ${page} of ${pages}`),
    step("Previous", page > 1 && linkHere({ [key]: page - 1 })),
    step("Next", page < pages && linkHere({ [key]: page + 1 })));
}

let toastTimer = 0;

/** @param {string} text @param {Tone} tone */
function toast(text, tone) {
  const place = /** @type {HTMLElement} */ (document.getElementById("toast"));
  patch(place, h(`p.${tone}`, {}, prose(text)));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => patch(place, null), tone === "bad" ? 15_000 : 7000);
}

/** Makes a change, says how it went and has the page drawn again. @param {() => Promise<string>} change */
export async function act(change) {
  await change().then((done) => toast(done, "good"), (error) => toast(error.message, "bad"));
  dispatchEvent(new Event("changed"));
}
