// @ts-check
// Building elements, and bringing the page in line with them. Text only ever becomes text nodes.

/** @typedef {Node | string | false | null | undefined | Child[]} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

const HANDLERS = /** @type {const} */ (["onclick", "onchange", "oninput", "onsubmit"]);

/**
 * `tag` may end in classes, as in "p.hint". An element with a `data-key` keeps its identity in a list.
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes);
  element.append(...nodes(children));
  for (const [key, value] of Object.entries(attributes)) {
    if (typeof value === "function") Reflect.set(element, key, value);
    else if (value !== false && value != null) set(element, key, value === true ? "" : String(value));
  }
  return element;
}

/** @param {Child} child @returns {Node[]} */
function nodes(child) {
  if (Array.isArray(child)) return child.flatMap(nodes);
  if (!child) return [];
  return [typeof child === "string" ? document.createTextNode(child) : child];
}

/** @param {HTMLElement} element @param {string} key @param {string} value */
function set(element, key, value) {
  // The content security policy allows styles only through the object model.
  if (key === "style") element.style.cssText = value;
  else element.setAttribute(key, value);
  if (key === "value") show(element, value);
}

/** A field that the user has left shows what is in force. @param {HTMLElement} field @param {string} value */
function show(field, value) {
  const isBeingTypedIn = field instanceof HTMLInputElement && field === document.activeElement;
  if (!isBeingTypedIn && Reflect.get(field, "value") !== value) Reflect.set(field, "value", value);
}

/** @param {Node} node */
const identity = (node) => `${node.nodeName} ${node instanceof HTMLElement ? node.dataset.key : ""}`;

/**
 * Changes only what differs, so that focus, typing, selection and scrolling survive a live update.
 * @param {HTMLElement} parent
 * @param {Child} children
 */
export function patch(parent, children) {
  const spare = [...parent.childNodes];
  const kept = nodes(children).map((wanted) => {
    const position = spare.findIndex((node) => identity(node) === identity(wanted));
    return position < 0 ? wanted : update(spare.splice(position, 1)[0], wanted);
  });
  spare.forEach((node) => node.remove());
  kept.forEach((node, position) => {
    if (parent.childNodes[position] !== node) parent.insertBefore(node, parent.childNodes[position] ?? null);
  });
}

/** @param {Node} node @param {Node} wanted */
function update(node, wanted) {
  if (!(node instanceof HTMLElement && wanted instanceof HTMLElement)) {
    if (node.textContent !== wanted.textContent) node.textContent = wanted.textContent;
    return node;
  }
  patch(node, [...wanted.childNodes]);
  for (const name of new Set([...node.getAttributeNames(), ...wanted.getAttributeNames()])) {
    const value = wanted.getAttribute(name);
    if (name === "value" && value !== null && node.matches("input, select")) show(node, value);
    // What is folded is the user's to say.
    if (name === "open" || value === node.getAttribute(name)) continue;
    if (value === null) node.removeAttribute(name);
    else set(node, name, value);
  }
  HANDLERS.forEach((handler) => Reflect.set(node, handler, wanted[handler]));
  return node;
}
