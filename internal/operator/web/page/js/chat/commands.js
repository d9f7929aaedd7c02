import { el, fill } from "../dom.js";
/** @import { Command } from "../protocol.js" */

/** Offers the commands that begin with what is typed. The focus stays in the text. */
export class CommandMenu {
  /** @type {Command[]} */
  all = [];
  /** @type {Command[]} */
  #offered = [];
  #chosen = 0;
  #input;
  element = el("ul", { id: "commands", class: "commands plain", role: "listbox", "aria-label": "Commands", hidden: true, mousedown: (event) => event.preventDefault() });

  /** @param {HTMLTextAreaElement} input */
  constructor(input) {
    this.#input = input;
    input.setAttribute("aria-controls", this.element.id);
    input.ariaAutoComplete = "list";
    input.addEventListener("input", () => this.#show(this.all.filter(({ name }) => input.value && `/${name}`.startsWith(input.value.toLowerCase()))));
    input.addEventListener("blur", () => this.close());
  }

  close() {
    this.#show([]);
  }

  /** Acts on a key, and reports whether it was the menu's. @param {string} key */
  takes(key) {
    const count = this.#offered.length;
    const command = this.#offered.at(this.#chosen);
    if (!command) return false;
    if (key === "ArrowDown" || key === "ArrowUp") this.#show(this.#offered, (this.#chosen + (key === "ArrowUp" ? count - 1 : 1)) % count);
    else if (key === "Escape") this.close();
    else if (key === "Tab" || (key === "Enter" && this.#input.value !== `/${command.name}`)) this.#complete(command);
    else return false;
    return true;
  }

  /** @param {Command} command */
  #complete({ name }) {
    this.#input.value = `/${name} `;
    this.close();
  }

  /** @param {Command[]} offered */
  #show(offered, chosen = 0) {
    this.#offered = offered;
    this.#chosen = chosen;
    this.element.hidden = offered.length === 0;
    fill(this.element, ...offered.map((command, i) =>
      el("li", { id: `command-${i}`, role: "option", "aria-selected": String(i === chosen), click: () => this.#complete(command) },
        el("code", {}, `/${command.name}`), el("small", { class: "clip" }, command.usage))));
    this.element.children[chosen]?.scrollIntoView({ block: "nearest" });
    if (offered.length) this.#input.setAttribute("aria-activedescendant", `command-${chosen}`);
    else this.#input.removeAttribute("aria-activedescendant");
  }
}
