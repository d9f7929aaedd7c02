import { el } from "../dom.js";
import { agentMessage, dayDivider, textOf, ToolCall, userMessage } from "./message.js";
/** @import { MarkdownNode, Message } from "../protocol.js" */

/** @typedef {{message: Message, tree: MarkdownNode[]}} Entry */

/** @param {Message} message */
const dayOf = (message) => new Date(message.timestamp).toDateString();

/** An unbroken stretch of a session's stored messages, which grows at either end. */
export class Transcript {
  element = el("div");
  /** @type {Message | undefined} */
  first;
  /** @type {Message | undefined} */
  last;
  /** What the agent has last said since it was last spoken to. */
  lastAnswer = "";
  /** The calls at the end that have no result yet. @type {Map<string | undefined, ToolCall>} */
  openCalls = new Map();
  #agentName;

  /** @param {string} agentName */
  constructor(agentName) {
    this.#agentName = agentName;
  }

  /** @param {Entry[]} entries */
  append(entries) {
    this.element.append(...this.#draw(entries, this.last, this.openCalls));
    for (const { message } of entries) {
      this.first ??= message;
      this.last = message;
      if (message.role !== "toolResult") this.lastAnswer = message.role === "assistant" ? textOf(message) : "";
    }
  }

  /** @param {Entry[]} entries */
  prepend(entries) {
    const newest = entries.at(-1)?.message;
    if (!newest || !this.first) return;
    if (dayOf(newest) === dayOf(this.first)) this.element.querySelector(".day")?.remove();
    this.element.prepend(...this.#draw(entries, undefined, new Map()));
    this.first = entries[0].message;
  }

  /** @param {number} id */
  find(id) {
    return this.element.querySelector(`[data-id="${id}"]`);
  }

  /** @param {Entry[]} entries @param {Message | undefined} previous @param {Transcript["openCalls"]} calls */
  *#draw(entries, previous, calls) {
    for (const { message, tree } of entries) {
      if (!previous || dayOf(previous) !== dayOf(message)) yield dayDivider(message.timestamp);
      previous = message;
      if (message.role === "toolResult") {
        const call = calls.get(message.toolCallId) ?? new ToolCall("result");
        call.finish(message);
        if (!calls.delete(message.toolCallId)) yield call.element; // its call is on an earlier page
        continue;
      }
      calls.clear();
      if (textOf(message)) {
        const element = message.role === "user" ? userMessage(message) : agentMessage(this.#agentName, tree, message);
        element.dataset.id = String(message.id);
        yield element;
      }
      for (const block of message.content.filter(({ type }) => type === "toolCall")) {
        const call = new ToolCall(block.name ?? "", block.arguments);
        calls.set(block.id, call);
        yield call.element;
      }
    }
  }
}
