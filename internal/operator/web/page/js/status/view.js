import { el } from "../dom.js";
import { loader } from "../pace.js";
import { heading, problemLine } from "../parts.js";
import { accountsCard } from "./accounts.js";
import { deliveriesCard } from "./deliveries.js";
import { pairingCard } from "./pairing.js";
import { usageCard } from "./usage.js";
/** @import { Status, View } from "../protocol.js" */
/** @import { Socket } from "../socket.js" */

const usageEvery = 30_000;

/** @param {Status} status */
function inBrief({ accounts, pairing, undelivered }) {
  const counted = (/** @type {number} */ n, /** @type {string} */ one, /** @type {string} */ many) => n > 0 && `${n} ${n === 1 ? one : many}.`;
  return [
    counted(accounts.filter(({ state }) => state !== "connected").length, "account is not connected", "accounts are not connected"),
    counted(pairing.length, "person waits for approval", "people wait for approval"),
    counted(undelivered, "reply is not delivered", "replies are not delivered"),
  ].filter(Boolean).join(" ") || "Nothing needs your attention.";
}

/** @param {Socket} socket @returns {View} */
export function statusView(socket) {
  const [brief, version, problem, usage] = [el("span"), el("small"), problemLine(), usageCard()];
  let usageDue = 0;
  const refresh = loader(problem, async () => {
    const status = await socket.request("pincer.status");
    brief.textContent = inBrief(status);
    version.textContent = `pincer ${status.version}`;
    accounts.show(status.accounts);
    pairing.show({ requests: status.pairing, hasOwner: status.owners.length > 0 });
    deliveries.show({ deliveries: status.deliveries, undelivered: status.undelivered });
    if (Date.now() < usageDue) return;
    usage.show(await socket.request("pincer.usage"));
    usageDue = Date.now() + usageEvery;
  });
  const accounts = accountsCard(socket, refresh);
  const pairing = pairingCard(socket, refresh);
  const deliveries = deliveriesCard(socket, refresh);
  socket.on("offline", () => (brief.textContent = "The gateway cannot be reached, so what follows may be out of date."));
  return {
    title: "Status",
    refresh,
    element: el("div", { class: "sheet stack" }, heading("Status", brief), problem,
      accounts.element, el("div", { class: "pair" }, pairing.element, deliveries.element), usage.element, version),
  };
}
