import { el, fill } from "../dom.js";
import { attempt, card, empty, problemLine } from "../parts.js";
/** @import { Child } from "../dom.js" */

/**
 * A card of rows that the operator can act on.
 * @param {string} title
 * @param {() => unknown} refresh
 */
export function actionList(title, refresh) {
  const [body, problem, result] = [el("div"), problemLine(), el("small", { role: "status" })];
  return {
    element: card(title, result, problem, body),

    /** @param {HTMLElement[]} rows @param {Child[]} none what to say if there are no rows */
    show: (rows, ...none) => fill(body, rows.length ? el("ul", { class: "rows plain" }, ...rows) : empty(...none)),

    /**
     * @param {string} label
     * @param {string} subject what is acted on, for those who hear the button alone
     * @param {() => Promise<string>} work returns what has been done
     */
    action(label, subject, work, className = "") {
      const name = `${label} ${subject}`;
      const click = () => attempt(button, problem, async () => {
        result.textContent = "";
        result.textContent = await work().finally(refresh);
      });
      /** @type {HTMLButtonElement} */
      const button = el("button", { class: className, "aria-label": name, "data-key": name, click }, label);
      return button;
    },
  };
}

/** @param {Child[]} facts @param {Child[]} actions */
export const item = (facts, ...actions) => el("li", { class: "item" }, el("div", { class: "stack" }, ...facts), el("div", { class: "line" }, ...actions));
