import { el, fill } from "../dom.js";
import { empty, exactInput, explain, field, form, iconButton, problemLine } from "../parts.js";
/** @import { Socket } from "../socket.js" */

/**
 * Takes the operator through linking an account, and returns what came of it.
 * @param {Socket} socket
 * @param {string} name
 * @param {{channel: string, account: string}} linking
 * @returns {Promise<string>}
 */
export function linkAccount(socket, name, linking) {
  /** Each try has its own connection, since closing that is what ends it. @type {Socket | undefined} */
  let wire;
  const step = el("div", { class: "stack", role: "status" });
  const problem = problemLine();
  const phone = exactInput({ type: "tel", required: true, placeholder: "+15555550123" });
  const dialog = el("dialog", { "aria-label": `Link ${name}` }, el("div", { class: "stack" },
    el("header", { class: "line" }, el("h2", { class: "grow" }, `Link ${name}`), iconButton("close", "Cancel", { click: () => dialog.close() })),
    step, problem,
    form("stack", () => start(phone.value), field("Or get a code to type, for this number", phone), el("button", {}, "Get a code"))));

  async function start(number = "") {
    wire?.close();
    const own = (wire = socket.fork());
    problem.textContent = "";
    fill(step, empty("Asking for a code…"));
    own.on("pincer.login", ({ instructions, image, code }) => fill(step, el("p", {}, instructions),
      image ? el("img", { class: "qr", src: image, alt: "QR code to scan with the phone" }) : el("code", { class: "link-code" }, code)));
    try {
      await own.ready();
      const { self } = await own.request("pincer.login", { ...linking, phone: number });
      dialog.close(`${name} is linked as ${self}.`);
    } catch (error) {
      if (own !== wire) return;
      problem.textContent = explain(error);
      fill(step, el("button", { click: () => start(number) }, "Try again"));
    }
  }

  document.body.appendChild(dialog).showModal();
  start();
  return new Promise((resolve) => dialog.addEventListener("close", () => {
    wire?.close();
    dialog.remove();
    resolve(dialog.returnValue);
  }));
}
