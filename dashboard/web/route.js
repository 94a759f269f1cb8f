// @ts-check
// Where the user is, which is all in the address's fragment.

import { queryString } from "./api.js";

export function here() {
  const [view, query] = location.hash.slice(2).split("?");
  return { view: view || "centre", query: Object.fromEntries(new URLSearchParams(query)) };
}

/** @param {string} view @param {import("./api.js").Query} query */
export const link = (view, query = {}) => `#/${view}${queryString(query)}`;

/** This view, with some of its query changed. @param {import("./api.js").Query} changes */
export const linkHere = (changes) => link(here().view, { ...here().query, ...changes });
