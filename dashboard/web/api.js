// @ts-check
// Talking to the server.

/** @typedef {Record<string, string | number | boolean | null | undefined>} Query */

/** Changes need the token itself, which stays in the address. */
const token = new URLSearchParams(location.search).get("token");

/** Leaves out what is empty. @param {Query} query */
export function queryString(query) {
  const given = Object.entries(query).filter(([, value]) => value);
  return given.length ? `?${new URLSearchParams(given.map(([key, value]) => [key, String(value)]))}` : "";
}

/** @param {string} path @param {Query} query @param {RequestInit} [options] */
async function request(path, query, options) {
  const response = await fetch(`/api/${path}${queryString(query)}`, options).catch(() => {
    throw new Error("Foreman does not answer. Run `foreman dashboard` again, and open the address that it prints.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** @param {string} path @param {Query} query */
export const get = (path, query = {}) => request(path, query);

/** @param {string} path @param {object} body */
export const post = (path, body) =>
  request(path, { token }, { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) });

/** @type {Map<string, { asked: string, answer: unknown }>} */
const remembered = new Map();

/**
 * For answers that are costly: asks again only once the query or `version` differs.
 * @param {string} path @param {Query} query @param {unknown} [version] @returns {Promise<any>}
 */
export async function getOnce(path, query, version) {
  const asked = JSON.stringify([query, version]);
  if (remembered.get(path)?.asked !== asked) remembered.set(path, { asked, answer: await get(path, query) });
  return remembered.get(path)?.answer;
}

/**
 * Calls back whenever something may have changed. A hidden tab lets go of its connection, since a
 * browser has only six for each server.
 * @param {(news: "change" | "tick" | "lost") => void} changed A tick means that only clocks have moved.
 */
export function watch(changed) {
  /** @type {EventSource | undefined} */
  let source;
  const connect = () => {
    source?.close();
    if (document.hidden) return;
    source = new EventSource("/api/changes");
    source.onmessage = ({ data }) => changed(data);
    source.onerror = () => changed("lost");
  };
  document.addEventListener("visibilitychange", connect);
  connect();
}
