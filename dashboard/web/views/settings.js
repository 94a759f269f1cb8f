// @ts-check
// Settings, saved for one user or for the team.

import { get, post } from "../api.js";
import { h } from "../dom.js";
import { capital } from "../format.js";
import { act, heading, panel, prose, roleName, rows, segments } from "../parts.js";

const LAYERS = { default: "", pack: "From the pack", team: "Team's", personal: "Yours" };
/** Another `stateDir` would leave this very page without its records. */
const HIDDEN = ["version", "stateDir"];

/** @param {Record<string, string>} query */
export async function settings(query) {
  const team = query.for === "team";
  /** @type {Settings} */
  const { settings, models, schema } = await get("settings", { team });
  const groups = new Set(["models", ...settings.map(({ group }) => group)]);
  const about = team ? "Saved in `foreman.config.json`, for you to commit." : "Saved for you alone, over the team's settings.";
  const group = (/** @type {string} */ name) =>
    panel(name === "models" ? "Agent models" : capital(name.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`)), null,
      rows(settings.filter(({ group, key }) => group === name && !HIDDEN.includes(key)).map((setting) => row(setting, models, team, schema))));
  return [
    heading("Settings", prose(`${about} A change applies from the next story.`), segments("for", [["", "For me"], ["team", "For the team"]])),
    h("div.stack.narrow", { "data-key": team ? "team" : "me" }, [...groups].map(group)),
  ];
}

/** @param {Setting} setting @param {string[]} models @param {boolean} team @param {Schema} schema */
function row({ key, value, layer, group }, models, team, schema) {
  /** @param {string | null} typed Null takes the key out of the file. */
  const save = (typed) => act(async () => {
    /** @type {Setting} */
    const saved = await post("setting", { key, value: typed, team });
    const hidden = team && saved.layer === "personal" ? " Your own setting still wins for you." : "";
    return `\`${key}\` is ${typed === null ? "reset" : "saved"} for ${team ? "the team" : "you"}.${hidden}`;
  });
  const shown = typeof value === "string" ? value : value === null ? "" : JSON.stringify(value);
  const field = { id: key, value: shown, onchange: (/** @type {{ target: HTMLInputElement }} */ { target }) => save(target.value || (group === "models" ? "" : null)) };
  const select = (/** @type {string[][]} */ choices) => h("select", field, choices.map(([value, label]) => h("option", { value }, label)));
  const input = (/** @type {string} */ placeholder) => h("input.mono", { ...field, placeholder, autocomplete: "off", spellcheck: "false" });
  const [role, kind] = group === "models" ? key.split(".").slice(-2) : [];
  const [label, control] =
    kind === "model" ? [roleName(role), select([["", "Same as the story session"], ...models.map((model) => [model, capital(model)])])]
    : kind === "engine" ? [h("span.engine", {}, `${capital(role)} engine`), input("engine:model")]
    : [h("span.mono", {}, key), typeof value === "boolean" ? select([["true", "On"], ["false", "Off"]]) : input("unset")];
  const about = key.split(".").reduce((/** @type {Schema | undefined} */ part, name) => part?.properties?.[name], schema)?.description;
  const isSetHere = layer === (team ? "team" : "personal");
  return h(`li.setting${kind === "engine" ? ".joined" : ""}`, { "data-key": key },
    h("div", {}, h("label", { for: key }, label), group !== "models" && about && h("p.hint", {}, prose(about))),
    h("span.aside", {}, LAYERS[layer], isSetHere && h("button.plain", { onclick: () => save(null), "aria-label": `Reset ${key}` }, "Reset")),
    control);
}
