// Building the page. Strings only ever become text nodes, never HTML.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => void)>} Attributes */

/**
 * Makes an element. A function among the attributes listens for the event of that name.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {Child[]} children
 */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  fill(element, ...children);
  return element;
}

/**
 * Replaces an element's children. If that removes the control in use, the focus
 * goes to the new one with the same data-key, or else stays nearby.
 * @param {HTMLElement} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  const focused = document.activeElement;
  const inUse = focused instanceof HTMLElement && focused !== parent && parent.contains(focused);
  parent.replaceChildren(...children.flatMap((child) => child || []));
  if (!inUse) return;
  const heir = focused.isConnected ? focused : parent.querySelector(`[data-key="${CSS.escape(focused.dataset.key ?? "")}"]`);
  if (!heir && parent.tabIndex < 0) parent.tabIndex = -1;
  (heir instanceof HTMLElement ? heir : parent).focus({ preventScroll: true });
}

/**
 * Wraps draw so that it runs only when its data has changed, which leaves a selection or a reader's place alone.
 * @template T
 * @param {(data: T) => void} draw
 * @returns {(data: T) => void}
 */
export function whenChanged(draw) {
  let drawn = "";
  return (data) => {
    const next = JSON.stringify(data);
    if (next !== drawn) draw(data);
    drawn = next;
  };
}

/** Tells a screen reader. @param {string} text */
export function announce(text) {
  document.getElementById("announcer")?.replaceChildren(el("p", {}, text));
}
