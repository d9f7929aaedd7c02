import { el, fill, whenChanged } from "../dom.js";
import { badge, card, empty, pill, when } from "../parts.js";
import { isSetback, stepList } from "./steps.js";
/** @import { Note } from "../protocol.js" */

/** Names where a message's steps have ended. @param {Note} note */
function outcome({ steps }) {
  const last = steps.at(-1);
  if (!last) return false;
  // A pairing code or an apology is delivered too, and is no answer.
  if (steps.some(({ stage }) => stage === "pairing")) return pill("warn", "sent for approval");
  const setback = steps.find((step) => isSetback(step) && (step.stage !== "delivery" || step === last));
  if (setback) return pill("bad", setback.stage === "delivery" ? "not delivered" : setback.stage === "model" ? "failed" : "refused");
  if (last.stage === "delivery" || last.result.endsWith(" answered")) return pill("good", "answered");
  return pill("", last.result.match(/^ignored|kept as context|silent|^recorded|stopped/)?.[0] ?? last.stage);
}

/** The decisions about recent messages, as "pincer why" gives them. */
export function trail() {
  /** @type {Set<string>} */
  const opened = new Set();
  const list = el("div", { class: "trail" });

  /** @param {Note} note */
  function row(note) {
    const { event, origin, sender } = note;
    const who = origin.chat && origin.chat !== sender ? `${sender} in ${origin.chat}` : sender;
    return el("li", {}, el("details", { open: opened.has(event), toggle: ({ target }) => (target.open ? opened.add(event) : opened.delete(event)) },
      el("summary", { class: "line", "data-key": event }, badge(origin.channel), el("bdi", { class: "grow clip" }, who), outcome(note), when(note.at)),
      stepList(note.steps)));
  }

  return {
    element: card("Recent messages", el("small", {}, "Live, and without their text"), list),
    show: whenChanged((/** @type {Note[]} */ notes) => fill(list, notes.length
      ? el("ol", { class: "rows plain" }, ...notes.map(row))
      : empty("No message has come in lately. Write to one of your accounts, and each decision about it shows here."))),
  };
}
