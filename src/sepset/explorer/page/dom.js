/** Building elements. Strings only ever become text, never markup. */

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} Attributes */

/** The names of an element's handlers. Few have any. @type {WeakMap<Element, string[]>} */
const handlers = new WeakMap();

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") {
      Reflect.set(made, name, value);
      handlers.set(made, [...(handlers.get(made) ?? []), name]);
    } else if (name === "style") made.style.cssText = String(value);
    else if (value !== false && value !== undefined) made.setAttribute(name, String(value));
  }
  made.append(...present(children));
  return made;
}

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} kind
 * @param {ParentNode} within
 */
export function find(selector, kind, within = document) {
  const found = within.querySelector(selector);
  if (found instanceof kind) return found;
  throw new Error(`The page has no ${selector}.`);
}

/** @param {string} id */
export const byId = (id) => find(`#${id}`, HTMLElement);

/**
 * Make `parent` hold these children, keeping the elements that it has where they fit. So a
 * redraw takes away neither the focus nor a button under the pointer. An element with a `data-key`
 * never stands in for another, and keeps the focus when it moves. A box shows the value that it is
 * drawn with, so whoever draws it keeps what is typed.
 * @param {HTMLElement} parent
 * @param {Child[]} children
 */
export function redraw(parent, children) {
  const focused = parent.contains(document.activeElement) ? document.activeElement : null;
  match(parent, children);
  if (!focused || focused.isConnected) return;
  const heir = parent.querySelector(`[data-key="${CSS.escape(keyOf(focused) ?? "")}"]:enabled`);
  (heir instanceof HTMLElement ? heir : parent).focus({ preventScroll: true });
}

/**
 * @param {Element} parent
 * @param {Child[]} children
 */
function match(parent, children) {
  const wanted = present(children).map((each) =>
    typeof each === "string" ? new Text(each) : each,
  );
  const old = childrenOf(parent);
  for (const surplus of old.slice(wanted.length)) surplus.remove();
  wanted.forEach((child, place) => {
    const kept = old[place];
    if (!kept) parent.append(child);
    else if (kept.nodeName !== child.nodeName || keyOf(kept) !== keyOf(child))
      kept.replaceWith(child);
    else if (kept instanceof HTMLElement && child instanceof HTMLElement) update(kept, child);
    else if (kept.nodeValue !== child.nodeValue) kept.nodeValue = child.nodeValue;
  });
}

/**
 * @param {HTMLElement} kept
 * @param {HTMLElement} model
 */
function update(kept, model) {
  if (kept instanceof HTMLInputElement && model instanceof HTMLInputElement) {
    if (kept.value !== model.value) kept.value = model.value;
    kept.checked = model.checked;
  }
  if (kept.hasAttributes() || model.hasAttributes()) copyAttributes(kept, model);
  if (handlers.has(kept) || handlers.has(model)) copyHandlers(kept, model);
  const chosen = model instanceof HTMLSelectElement ? model.selectedIndex : 0;
  match(kept, childrenOf(model));
  if (kept instanceof HTMLSelectElement) kept.selectedIndex = chosen;
}

/** @type {(kept: HTMLElement, model: HTMLElement) => void} */
function copyAttributes(kept, model) {
  for (const name of new Set([...kept.getAttributeNames(), ...model.getAttributeNames()])) {
    const value = model.getAttribute(name);
    if (name === "open") continue; // that is the user's choice
    if (value === null) kept.removeAttribute(name);
    else if (kept.getAttribute(name) === value) continue;
    else if (name === "style") kept.style.cssText = value;
    else kept.setAttribute(name, value);
  }
}

/** @type {(kept: HTMLElement, model: HTMLElement) => void} */
function copyHandlers(kept, model) {
  const names = handlers.get(model) ?? [];
  for (const name of [...(handlers.get(kept) ?? []), ...names])
    Reflect.set(kept, name, Reflect.get(model, name));
  handlers.set(kept, names);
}

/** @param {Node} node */
const keyOf = (node) => (node instanceof HTMLElement ? node.getAttribute("data-key") : null);

/** Several times as fast as spreading `childNodes`. @param {Element} parent */
function childrenOf(parent) {
  const found = [];
  for (let child = parent.firstChild; child; child = child.nextSibling) found.push(child);
  return found;
}

/** @param {Child[]} children */
const present = (children) =>
  children.filter((child) => child !== false && child !== null && child !== undefined);
