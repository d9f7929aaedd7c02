import { el } from "../dom.js";

const nearEnd = 48;

/** A scrolling area that stays at its end as it grows, unless the reader has moved up. */
export class Scroller {
  following = true;
  #top = 0;
  #observer = new ResizeObserver(() => this.following && this.toEnd());
  element = el("div", { class: "transcript", role: "region", "aria-label": "Messages", tabindex: 0, scroll: () => this.#moved() });

  /** @param {HTMLElement} content */
  constructor(content) {
    this.element.append(content);
    this.#observer.observe(content);
    this.#observer.observe(this.element);
  }

  toEnd() {
    this.following = true;
    this.element.scrollTop = this.element.scrollHeight;
  }

  /** Keeps the reader's place while change adds something above it. @param {() => void} change */
  holdPlace(change) {
    const fromEnd = this.element.scrollHeight - this.element.scrollTop;
    change();
    this.element.scrollTop = this.element.scrollHeight - fromEnd;
  }

  close() {
    this.#observer.disconnect();
  }

  #moved() {
    const { scrollTop, scrollHeight, clientHeight } = this.element;
    // Content may have grown since the scroll, so only a move upwards ends following.
    if (scrollHeight - scrollTop - clientHeight < nearEnd) this.following = true;
    else if (scrollTop < this.#top) this.following = false;
    this.#top = scrollTop;
  }
}
