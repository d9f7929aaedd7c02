import { el, fill, whenChanged } from "../dom.js";
import { loader } from "../pace.js";
import { iconButton, problemLine } from "../parts.js";
import { Composer } from "./composer.js";
import { Conversation } from "./conversation.js";
import { SessionList, sessionTitle } from "./sessions.js";
/** @import { Agent, Roster, Session, View } from "../protocol.js" */
/** @import { Socket } from "../socket.js" */

/** @param {Agent} agent */
const agentLabel = (agent) => `${agent.identity.emoji} ${agent.name}`.trim();

/** @param {Socket} socket @returns {View} */
export function chatView(socket) {
  /** @type {Agent[]} */
  let agents = [];
  /** @type {Agent | undefined} */
  let agent;
  /** @type {Conversation | undefined} */
  let conversation;

  const picker = el("select", { "aria-label": "Agent", change: () => attach(agents[picker.selectedIndex]) });
  const title = el("h1", { class: "clip", tabindex: -1 }, "Chat");
  const key = el("code", { class: "clip" });
  const model = el("small", { class: "model clip" });
  const problem = problemLine();
  let stage = el("div");
  const sessions = new SessionList(socket, (session, sought) => {
    open(session, sought);
    browse(false);
  });
  const composer = new Composer({
    async send(text, attachments) {
      // What is sent belongs after the newest message, not in the middle of the past.
      if (conversation?.behind) open(conversation.session);
      await conversation?.send(text, attachments);
    },
    stop: () => socket.request("chat.abort", { sessionKey: conversation?.session.key }),
  });
  const element = el("div", { class: "chat" },
    el("aside", { class: "sessions", "aria-label": "Sessions", keydown: (event) => event.key === "Escape" && browse(false) },
      el("div", { class: "line" }, el("div", { class: "grow" }, picker),
        iconButton("close", "Back to the conversation", { class: "quiet square drawer-toggle", click: () => browse(false) })),
      sessions.search, sessions.element),
    el("section", { class: "talk", "aria-label": "Conversation" },
      el("header", {}, iconButton("menu", "Agents and sessions", { class: "quiet square drawer-toggle", click: () => browse(true) }),
        el("div", { class: "grow" }, title, key, problem), model),
      stage, composer.element));

  /** On a phone the sessions take the conversation's place. @param {boolean} shown */
  function browse(shown) {
    if (element.classList.contains("browsing") === shown) return;
    element.classList.toggle("browsing", shown);
    (shown ? picker : title).focus();
  }

  /** @param {Agent} chosen */
  function attach(chosen) {
    agent = chosen;
    sessions.attach(agent);
    open({ key: agent.mainSessionKey });
  }

  /** @param {Session} session @param {number} [sought] the id of a message to show */
  function open(session, sought) {
    if (!agent) return;
    conversation?.close();
    conversation = new Conversation(socket, agent, session, sought, (busy) => composer.setBusy(busy));
    stage.replaceWith((stage = conversation.element));
    title.textContent = session.key === agent.mainSessionKey ? agentLabel(agent) : sessionTitle(session, agent);
    key.textContent = session.key;
    sessions.select(session.key);
    composer.address(session.key, agent.name);
    const ref = agent.model?.primary;
    fill(model, !ref || ref.startsWith("echo/") ? el("a", { href: "#setup" }, "Choose a real model") : ref);
  }

  const showRoster = whenChanged((/** @type {Roster} */ roster) => {
    agents = roster.agents;
    const same = agents.find(({ id }) => id === agent?.id);
    if (same && conversation) {
      agent = same;
      open(conversation.session);
    } else {
      attach(agents.find(({ id }) => id === roster.defaultId) ?? agents[0]);
    }
    fill(picker, ...agents.map((each) => el("option", { value: each.id, selected: each === agent }, agentLabel(each))));
  });

  const refresh = loader(problem, async () => {
    const roster = await socket.request("agents.list");
    if (!element.hidden && !roster.agents.some((each) => each.model)) return location.replace("#setup");
    if (!agent) {
      composer.offer(await socket.request("pincer.commands"));
      if (matchMedia("(pointer: fine)").matches) composer.focus();
    }
    showRoster(roster);
  });
  return { title: "Chat", element, refresh };
}
