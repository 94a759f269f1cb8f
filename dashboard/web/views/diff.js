// @ts-check
// A story's change, file by file.

import { getOnce } from "../api.js";
import { h } from "../dom.js";
import { capital, count } from "../format.js";
import { nothing, pager, panel } from "../parts.js";

/** @param {Change} change @param {string | undefined} page */
export async function diff(change, page) {
  try {
    /** @type {Page<FileDiff>} */
    const files = await getOnce("diff", { ...change, page });
    return panel("Diff", count(files.total, "file"), files.items.map(file), pager(files));
  } catch (error) {
    return panel("Diff", null, nothing(capital(/** @type {Error} */ (error).message)));
  }
}

/** @param {FileDiff} file */
const file = ({ path, renamed_from, added, removed, lines, lines_left_out }) =>
  h("details.file", { "data-key": path, open: lines.length < 200 },
    h("summary", {},
      h("span.title.mono", {}, renamed_from && `${renamed_from} → `, path),
      added === null ? h("span.aside", {}, "binary") : [h("span.added", {}, `+${added}`), h("span.removed", {}, `−${removed}`)]),
    h("div.patch", { tabindex: 0 }, h("div", {}, numbered(lines))),
    lines_left_out > 0 && nothing(`${count(lines_left_out, "more line")} not shown.`));

/** @param {string[]} lines */
function numbered(lines) {
  let [before, after] = [0, 0];
  return lines.map((line) => {
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    if (hunk) [before, after] = [Number(hunk[1]), Number(hunk[2])];
    const kind = { "+": "added", "-": "removed", " ": "same" }[line[0]] ?? "hunk";
    const numbers = { "data-before": "- ".includes(line[0]) && before++, "data-after": "+ ".includes(line[0]) && after++ };
    return h(`div.${kind}`, numbers, line);
  });
}
