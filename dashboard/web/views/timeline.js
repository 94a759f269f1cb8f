// @ts-check
// A story's stages as bars on one axis of time.

import { h } from "../dom.js";
import { capital, duration, money } from "../format.js";
import { colourOf, mismatch, modelName } from "../parts.js";

/** A night spent waiting would squeeze every bar to nothing, so time in which nothing ran is left out. @param {Span[]} spans */
function layOut(spans) {
  let [reached, skipped] = [0, 0];
  const placed = spans.map((span) => {
    const [start, end] = [Date.parse(span.start), span.end ? Date.parse(span.end) : Date.now()];
    skipped += Math.max(0, start - reached);
    reached = Math.max(reached, end);
    return { span, offset: start - skipped, length: end - start };
  });
  return { placed, total: Math.max(1, reached - skipped) };
}

/** @param {Span[]} spans In the order that they began. */
export function timeline(spans) {
  const { placed, total } = layOut(spans);
  return h("ol.timeline", {}, placed.map(({ span, offset, length }, index) => {
    const place = `margin-left: ${(offset / total) * 99}%; width: ${(length / total) * 99}%`;
    const isNewRound = span.round !== null && span.round !== spans[index - 1]?.round;
    return h(`li${isNewRound ? ".new-round" : ""}`, { style: span.cost_usd !== null && colourOf(span.name) },
      h("span.round", {}, isNewRound && `Round ${span.round}`),
      h("span.role", {}, capital(span.name), span.tone === "bad" && h("span.cross", { role: "img", "aria-label": "did not pass" }, "✕")),
      modelName(span.ran_on),
      h("span.track", {}, h(`span.bar${span.end ? "" : ".running"}`, { style: place })),
      h("span.figure", {}, duration(length / 1000)),
      h("span.figure.wide", {}, span.cost_usd ? money(span.cost_usd) : ""),
      mismatch(span.ran_on));
  }));
}
