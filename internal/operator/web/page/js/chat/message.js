// How one message looks.
import { el, fill } from "../dom.js";
import { icon } from "../icons.js";
import { build, linkify } from "../markdown.js";
import { badge, clock, pill } from "../parts.js";
/** @import { Child } from "../dom.js" */
/** @import { MarkdownNode, Message } from "../protocol.js" */

/** @param {Message | undefined} message */
export const textOf = (message) => message?.content.map((block) => block.text ?? "").join("") ?? "";

/** @param {Message} message */
function stamp({ speaker, channel, timestamp }) {
  const date = new Date(timestamp);
  return [speaker && el("strong", {}, speaker), channel && badge(channel), el("time", { datetime: date.toISOString(), title: date.toLocaleString() }, clock(date))];
}

/** @param {string} kind @param {Child[]} header @param {Child} body */
const article = (kind, header, body) => el("article", { class: `message ${kind}` }, el("header", { class: "line" }, ...header), body);

/** @param {string} text */
const said = (text) => el("p", { class: "said", dir: "auto" }, ...linkify(text));

/** @param {Message} message @param {string} [state] why it is not in the transcript yet */
export const userMessage = (message, state) =>
  article(state ? "user waiting" : "user", [state && el("small", {}, state), ...stamp(message)], said(textOf(message)));

/** @param {string} name @param {MarkdownNode[]} tree @param {Message} [message] absent while it is being written */
export const agentMessage = (name, tree, message) =>
  article(message ? "agent" : "agent draft", [el("strong", {}, name), ...(message ? stamp(message) : [])], el("div", { class: "prose", dir: "auto" }, ...build(tree)));

/** Something from the gateway itself, which is not stored. @param {string} title @param {string} text */
export const notice = (title, text, failed = false) =>
  article("notice", [el("strong", {}, title)], text && (failed ? el("p", { class: "problem" }, text) : said(text)));

/** @param {number} timestamp */
export const dayDivider = (timestamp) => el("p", { class: "day" }, new Date(timestamp).toLocaleDateString([], { dateStyle: "full" }));

/** A call of a tool, which opens to show its arguments and its result. */
export class ToolCall {
  #outcome = el("span");
  element;

  /** @param {string} name @param {unknown} [input] */
  constructor(name, input) {
    const gist = Object.values(input ?? {}).find((value) => typeof value === "string");
    this.element = el("details", { class: "tool" },
      el("summary", {}, icon("tool"), el("code", {}, name), el("span", { class: "clip" }, gist?.slice(0, 120)), this.#outcome),
      input !== undefined && el("pre", {}, JSON.stringify(input, null, 2)));
  }

  /** @param {Message} result */
  finish(result) {
    fill(this.#outcome, result.isError ? pill("bad", "failed") : pill("good", "done"));
    this.element.append(el("pre", {}, textOf(result) || "(no output)"));
  }
}
