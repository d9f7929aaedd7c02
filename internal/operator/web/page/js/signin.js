import { el } from "./dom.js";
import { attempt, exactInput, field, form, logo, problemLine } from "./parts.js";

/**
 * @param {string} reason why the last token was refused, if one was
 * @param {(token: string) => Promise<void>} signIn
 */
export function signInForm(reason, signIn) {
  const token = exactInput({ type: "password", name: "token", required: true, autocomplete: "current-password" });
  const button = el("button", { class: "primary" }, "Sign in");
  const problem = problemLine();
  problem.textContent = reason;
  return el("main", { class: "door" }, form("stack", () => attempt(button, problem, () => signIn(token.value.trim())),
    logo(),
    el("h1", {}, "Sign in to pincer"),
    el("p", { class: "muted" }, "Run ", el("code", {}, "pincer dashboard"), " on the gateway’s machine for a link that signs you in, or enter the token here."),
    field("Token or password", token, "It is kept in this tab only."),
    problem, button));
}
