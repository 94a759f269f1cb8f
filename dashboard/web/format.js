// @ts-check
// Numbers, times and names as people read them.

/** @param {number} usd */
export const money = (usd) => `$${usd.toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits: 2 })}`;

/** @param {number} number */
export const compact = (number) => number.toLocaleString("en", { notation: "compact", maximumFractionDigits: 1 });

/** @param {number} number @param {string} one @param {string} many */
export const count = (number, one, many = `${one}s`) => `${number.toLocaleString("en")} ${number === 1 ? one : many}`;

/** @param {string} name */
export const capital = (name) => name.charAt(0).toUpperCase() + name.slice(1);

/** @param {number} seconds */
export function duration(seconds) {
  const whole = Math.max(0, Math.round(seconds));
  const two = (/** @type {number} */ part) => String(Math.floor(part) % 60).padStart(2, "0");
  if (whole < 60) return whole === 0 && seconds > 0 ? "<1s" : `${whole}s`;
  return whole < 3600 ? `${Math.floor(whole / 60)}m ${two(whole)}s` : `${Math.floor(whole / 3600)}h ${two(whole / 60)}m`;
}

/** @param {Timestamp} moment */
export const secondsSince = (moment) => (Date.now() - Date.parse(moment)) / 1000;

/** @param {Timestamp} moment */
export const dayAndTime = (moment) => new Date(moment).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

/** The time if it is today, else the day. @param {Timestamp} moment */
export function when(moment) {
  const date = new Date(moment);
  return date.toDateString() === new Date().toDateString()
    ? date.toLocaleTimeString([], { hour: "2-digit", minute: "2-digit", hourCycle: "h23" })
    : date.toLocaleDateString([], { month: "short", day: "numeric" });
}
