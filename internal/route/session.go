package route

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"pincer/internal/chat"
	"pincer/internal/config"
)

// A Target is one agent's session for a message.
type Target struct {
	Agent      *config.Agent
	SessionKey string
	// RuntimeKey is what trust is judged by. It differs from SessionKey where a
	// chat shares the main session, so that it cannot pass for a local turn.
	RuntimeKey string
	// Audience divides a session whose key cannot tell two chats apart, because
	// their ids are only names. A turn sees only its own audience's history.
	Audience string
	// KeepsRoute is set if the message must leave the session's last route alone.
	KeepsRoute bool
}

// MainKey returns the key of an agent's main session.
func MainKey(cfg *config.Config, agent *config.Agent) string {
	return "agent:" + agent.ID + ":" + cfg.Session.MainKey
}

// AgentOf returns the id of the agent that a session key belongs to.
func AgentOf(sessionKey string) (string, bool) {
	parts := strings.SplitN(sessionKey, ":", 3)
	if len(parts) < 3 || parts[0] != "agent" || parts[1] != config.AgentID(parts[1]) || parts[2] == "" {
		return "", false
	}
	return parts[1], true
}

// FullKey reads a session key as a person gives it: whole, or without its
// agent, or empty for the main session. agentName may be empty.
func FullKey(cfg *config.Config, agentName, key string) (*config.Agent, string, error) {
	key = foldKey(cfg, strings.TrimSpace(key))
	if owner, whole := AgentOf(key); whole && agentName != "" && config.AgentID(agentName) != owner {
		return nil, "", fmt.Errorf("the session %s does not belong to agent %q", key, agentName)
	} else if whole {
		agent, err := cfg.Agents.Choose(owner)
		return agent, key, err
	} else if strings.HasPrefix(key, "agent:") {
		return nil, "", fmt.Errorf("%q is not a session key; write agent:<agent>:<session>", key)
	}
	agent, err := cfg.Agents.Choose(agentName)
	if err != nil {
		return nil, "", err
	}
	return agent, "agent:" + agent.ID + ":" + cmp.Or(key, cfg.Session.MainKey), nil
}

// foldKey lower-cases a key, except for a group's id on a platform where its case matters.
func foldKey(cfg *config.Config, key string) string {
	parts := strings.Split(key, ":")
	for i := range parts {
		parts[i] = strings.ToLower(parts[i])
		if i > 0 && (parts[i] == string(chat.Group) || parts[i] == string(chat.Channel)) {
			if platform := cfg.Catalog.Find(parts[i-1]); platform != nil && platform.ExactGroupIDs {
				break
			}
		}
	}
	return strings.Join(parts, ":")
}

func (r *Router) target(q *query, agent *config.Agent, scopes config.Scopes) Target {
	var t Target
	switch q.Peer.Kind {
	case "":
		t = Target{SessionKey: r.cfg.Session.MainKey}
	case chat.Direct:
		t = r.directTarget(q, scopes.DM)
	default:
		t = r.groupTarget(q, scopes.Group)
	}
	prefix, suffix := "agent:"+agent.ID+":", ""
	if q.Origin.Thread != "" && !q.inTopic {
		suffix = ":thread:" + strings.ToLower(q.Origin.Thread)
	}
	t.Agent, t.SessionKey = agent, prefix+t.SessionKey+suffix
	if t.RuntimeKey == "" {
		t.RuntimeKey = t.SessionKey
	} else {
		t.RuntimeKey = prefix + t.RuntimeKey
	}
	return t
}

// groupTarget and directTarget give keys without the agent and the thread.
func (r *Router) groupTarget(q *query, scope string) Target {
	id := cmp.Or(q.peerID, "unknown")
	if !q.platform.ExactGroupIDs {
		id = strings.ToLower(id)
	}
	key := q.Origin.Channel + ":" + string(q.Peer.Kind) + ":" + id
	if scope == "main" {
		return Target{SessionKey: r.cfg.Session.MainKey, RuntimeKey: key, KeepsRoute: true}
	}
	t := Target{SessionKey: key}
	switch {
	case !q.platform.LocalIDs:
	case id != q.peerID: // to the server, "#Ä" and "#ä" are two rooms
		t.Audience = q.Origin.Account + "/" + strconv.QuoteToASCII(q.peerID)
	case q.Origin.Account != config.DefaultAccount:
		t.Audience = q.Origin.Account
	}
	return t
}

func (r *Router) directTarget(q *query, scope config.DMScope) Target {
	chosen := scope != ""
	if !chosen {
		if scope = config.ScopePerChannelPeer; q.owner {
			scope = config.ScopeMain
		}
	}
	person, linked := r.person(q)
	perAccount := q.Origin.Channel + ":" + q.Origin.Account + ":direct:" + person
	var t Target
	switch scope {
	case config.ScopeMain:
		var pinned string
		if chosen && q.account != nil { // otherwise only owners get here
			pinned = q.account.AllowFrom.Sole()
		}
		return Target{SessionKey: r.cfg.Session.MainKey, RuntimeKey: perAccount, KeepsRoute: pinned != "" && !q.Sender.Is(pinned)}
	case config.ScopePerPeer:
		t.SessionKey = "direct:" + person
	case config.ScopePerChannelPeer:
		t.SessionKey = q.Origin.Channel + ":direct:" + person
	default:
		t.SessionKey = perAccount
	}
	// A link to a mere name proves nothing, so it shares history with owners only.
	if !q.owner && (q.platform.LocalIDs || !linked && r.linkNames[person]) {
		t.Audience = q.Origin.Account + "/" + q.Sender.ID
	}
	return t
}

// person returns the peer's name under identityLinks, or else its id.
func (r *Router) person(q *query) (name string, linked bool) {
	first := len(r.cfg.Session.Links)
	for _, id := range q.peerIDs {
		id = strings.ToLower(id)
		for _, spelling := range []string{id, q.Origin.Channel + ":" + id} {
			if i, ok := r.links[spelling]; ok {
				first = min(first, i)
			}
		}
	}
	if first < len(r.cfg.Session.Links) {
		return r.cfg.Session.Links[first].Name, true
	}
	return cmp.Or(strings.ToLower(q.peerID), "unknown"), false
}
