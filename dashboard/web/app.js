// @ts-check
// Draws the view that the address names, and draws it again whenever something changes.

import { get, watch } from "./api.js";
import { patch, h } from "./dom.js";
import { capital } from "./format.js";
import { notice } from "./parts.js";
import { TABS, applyTheme, rail } from "./rail.js";
import { here, link } from "./route.js";
import { centre } from "./views/centre.js";
import { report } from "./views/report.js";
import { settings } from "./views/settings.js";
import { stories } from "./views/stories.js";
import { story } from "./views/story.js";
import { waiting } from "./views/waiting.js";

/** @type {Map<string, (query: Record<string, string>, headline: Promise<Headline>) => Promise<import("./dom.js").Child>>} */
const VIEWS = new Map(Object.entries({ centre, waiting, stories, story, report, settings }));
const RUNNING_CLOCKS = "[data-view=centre], .bar.running";
const [railPlace, viewPlace] = ["rail", "view"].map((id) => /** @type {HTMLElement} */ (document.getElementById(id)));

/** @type {Headline | undefined} */
let headline;
let isConnected = true;
let isDrawing = false;
let isStale = false;
let placeShown = "";
/** How far down each place was when the user left it. @type {Map<string, number>} */
const scrolls = new Map();

function drawRail() {
  const { view } = here();
  patch(railPlace, rail(view === "story" ? "stories" : view, headline, isConnected));
  document.title = [headline?.waiting && `(${headline.waiting})`, headline && `${headline.project} ·`, "Foreman"].filter(Boolean).join(" ");
}

async function draw() {
  const [address, { view, query }] = [location.hash, here()];
  const asked = get("headline");
  const drawn = (VIEWS.get(view) ?? centre)(query, asked).catch((error) => notice(capital(error.message), "bad"));
  headline = await asked.catch(() => headline);
  const content = await drawn;
  if (address !== location.hash) return;
  const key = `${view} ${query.id ?? ""}`;
  const place = query.id ? key : `${key} ${query.page ?? 1}`;
  scrolls.set(placeShown, scrollY);
  drawRail();
  patch(viewPlace, h("div.view", { "data-key": key, "data-view": view }, content));
  if (placeShown && place !== placeShown) {
    const isBackFromAStory = placeShown.startsWith("story ") && view === "stories";
    scrollTo(0, isBackFromAStory ? (scrolls.get(place) ?? 0) : 0);
    // A search goes back to the first page, and the typing goes on.
    if (!document.activeElement?.matches("input")) viewPlace.focus({ preventScroll: true });
  }
  placeShown = place;
}

/** One drawing at a time, and one more for all that changed meanwhile. */
async function refresh() {
  isStale = true;
  if (isDrawing) return;
  isDrawing = true;
  while (isStale) {
    isStale = false;
    await draw().catch(reportError);
  }
  isDrawing = false;
}

/** @param {KeyboardEvent} event */
function shortcut(event) {
  const isTyping = event.target instanceof Element && event.target.matches("input, select");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const tab = TABS[Number(event.key) - 1];
  const search = /** @type {HTMLElement | null} */ (document.querySelector("[type=search]"));
  if (tab) location.hash = link(tab.view);
  if (event.key === "/" && search) {
    event.preventDefault();
    search.focus();
  }
}

addEventListener("hashchange", refresh);
addEventListener("changed", refresh);
addEventListener("focusout", ({ target }) => target instanceof Element && target.matches(".setting input") && refresh());
addEventListener("keydown", shortcut);
applyTheme();
drawRail();
refresh();
watch((news) => {
  isConnected = news !== "lost";
  // Without a server, what is on the page is the best there is.
  if (news === "lost") drawRail();
  else if (news === "change" || viewPlace.querySelector(RUNNING_CLOCKS)) refresh();
});
