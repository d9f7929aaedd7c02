import { el, whenChanged } from "../dom.js";
import { badge, when } from "../parts.js";
import { actionList, item } from "./list.js";
/** @import { PairingRequest } from "../protocol.js" */
/** @import { Socket } from "../socket.js" */

/** @param {Socket} socket @param {() => unknown} refresh */
export function pairingCard(socket, refresh) {
  const list = actionList("Waiting for approval", refresh);

  /** Anyone can choose any name, so the id comes first. @param {PairingRequest} request @param {boolean} hasOwner */
  const row = ({ channel, account, sender, name, code, created }, hasOwner) => {
    /** @param {string} label @param {"owner" | "guest"} as */
    const approve = (label, as) => list.action(label, sender, async () => {
      const { owner } = await socket.request("pincer.approve", { channel, account, code, as });
      return owner ? `${sender} is approved, and is now the owner.` : `${sender} is approved.`;
    });
    return item([
      el("div", { class: "line" }, badge(channel), el("span", { class: "muted" }, account), when(created)),
      el("p", {}, el("strong", {}, el("bdi", {}, sender)), name && el("span", {}, ", named “", el("bdi", {}, name), "”")),
      el("small", {}, "Code ", el("code", {}, code)),
    ], ...(hasOwner ? [approve("Approve", "guest")] : [approve("Approve as guest", "guest"), approve("Approve as owner", "owner")]));
  };

  return {
    element: list.element,
    show: whenChanged((/** @type {{requests: PairingRequest[], hasOwner: boolean}} */ { requests, hasOwner }) =>
      list.show(requests.map((request) => row(request, hasOwner)), "Nobody is waiting. A stranger who writes to one of your accounts shows here.")),
  };
}
