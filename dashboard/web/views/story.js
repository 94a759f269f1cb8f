// @ts-check
// One story's receipt.

import { get } from "../api.js";
import { h } from "../dom.js";
import { capital, count, duration, money } from "../format.js";
import { heading, nothing, notice, panel, pill, prose, roleName, rows } from "../parts.js";
import { link } from "../route.js";
import { diff } from "./diff.js";
import { dependencies } from "./stories.js";
import { timeline } from "./timeline.js";

/** @param {Record<string, string>} query */
export async function story({ id, page }) {
  /** @type {Dossier} */
  const { story, criteria, question, obstacle, receipt, timeline: spans, change } = await get("story", { id });
  const facts = [
    pill(story?.standing ?? receipt?.outcome ?? ""),
    receipt?.commit && h("code", {}, receipt.commit.slice(0, 10)),
    receipt?.rounds !== undefined && h("span", {},
      [count(receipt.rounds, "round"), receipt.outcome !== "running" && duration(receipt.seconds ?? 0), money(receipt.cost_usd ?? 0)].filter(Boolean).join(" · ")),
    story && story.depends_on.length > 0 && h("span.chips", {}, "Depends on", dependencies(story.depends_on)),
  ];
  const top = [
    h("p.crumbs", {}, h("a", { href: link("stories") }, "Stories"), " / ", h("span.id", {}, story?.id ?? receipt?.story)),
    heading(story?.title ?? receipt?.title, h("span.facts", {}, facts)),
    question && h("p.notice.warn", {}, prose(question), " ", h("a", { href: link("waiting") }, "Answer")),
    obstacle && notice(capital(obstacle)),
  ];
  if (!receipt) {
    const lines = criteria.map((text) => h("li", {}, prose(text)));
    return [top, panel("Done when", "Not built here", lines.length ? rows(lines) : nothing("It has no criteria, so the architect will add them."))];
  }
  return [
    top,
    receipt.note && notice(receipt.note),
    spans.length > 0 && panel("Timeline", null, timeline(spans)),
    h("div.halves", { "data-key": "receipt" },
      h("div.stack", {},
        listPanel("Criteria", receipt.criteria.map(criterion)),
        listPanel("Checks", receipt.checks.map(check)),
        listPanel("Flags", receipt.flags.map(flag)),
        listPanel("Disputed by the builder", receipt.disputes.map((dispute) => h("li", {}, h("p", {}, prose(dispute.finding)), hint(dispute.reason))))),
      h("div.stack", {},
        findings(receipt),
        listPanel("Verdicts", receipt.verdicts.map(verdict)))),
    change && (await diff(change, page)),
  ];
}

/** @param {string} title @param {Node[]} items */
const listPanel = (title, items) => items.length > 0 && panel(title, String(items.length), rows(items));

/** @param {string | null} text */
const hint = (text) => text && h("p.hint", {}, prose(text));

const ON_BASE = { red: ["red on the base", "good"], green: ["green on the base too", "warn"], "not-shown": ["not shown on the base", "quiet"] };

/** @param {Proven} criterion */
const criterion = ({ id, text, proof, on_base, after, evidence }) =>
  h("li", {},
    h("p", {}, h("span.id", {}, String(id)), " ", prose(text)),
    proof && h("pre", {}, proof),
    h("p.chips", {},
      !proof && pill("no proof", "warn"),
      on_base && pill(ON_BASE[on_base.result][0], ON_BASE[on_base.result][1]),
      after && (after === "passed" ? pill("green after", "good") : pill("red after", "bad"))),
    hint(on_base?.reason ?? null),
    hint(evidence && `Tester: ${evidence}`));

/** @param {Receipt["checks"][0]} check */
const check = ({ run, status, seconds, digest }) =>
  h("li", {}, h("div.line", {}, h("span.title.mono", {}, run), h("span.figure", {}, duration(seconds)), pill(status)), digest && h("pre", {}, digest));

/** @param {Receipt["flags"][0]} flag */
const flag = ({ id, place, detail, accepted }) =>
  h("li", {},
    h("div.line", {}, h("span.id", {}, id), h("span.title.mono", {}, place), accepted ? pill("accepted", "warn") : pill("not accepted", "bad")),
    h("p", {}, prose(detail)),
    hint(accepted && `Tester: ${accepted}`));

/** What stands now, then what earlier rounds were sent back for. @param {Receipt} receipt */
function findings(receipt) {
  const earlier = receipt.verdicts
    .filter(({ round }) => round < (receipt.rounds ?? 0))
    .flatMap(({ role, round, findings }) => findings.map((raised) => finding(raised, `${capital(role)}, round ${round}`)));
  const gates = receipt.gate_failures
    .filter(({ round }) => round < (receipt.rounds ?? 0))
    .map(({ round, rule }) => finding({ severity: "blocker", rule, where: "", observed: "", fix: "" }, `Gate, round ${round}`));
  const all = [...receipt.findings.map((raised) => finding(raised, `${capital(raised.role)}, open`)), ...earlier, ...gates];
  return listPanel("Findings", all) || panel("Findings", null, nothing("None."));
}

/** @param {Finding} finding @param {string} source */
const finding = ({ severity, rule, where, observed, fix }, source) =>
  h("li", {},
    h("div.line", {}, pill(severity), h("strong.grow", {}, prose(rule)), h("span.aside", {}, source)),
    where && h("p.id", {}, where),
    observed && h("p.explanation", {}, prose(observed)),
    hint(fix && `Fix: ${fix}`));

/** @param {Receipt["verdicts"][0]} verdict */
const verdict = ({ role, round, approved, checked }) =>
  h("li", {},
    h("div.line", {}, roleName(role), h("span.grow.aside", {}, round > 0 && `round ${round}`), approved ? pill("approved") : pill("sent back", "bad")),
    hint(checked));
