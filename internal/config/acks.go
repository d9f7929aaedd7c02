package config

import (
	"cmp"

	"pincer/internal/support/json5"
)

// Acks say how an account shows that a message has arrived.
type Acks struct {
	ReadReceipts bool
	// emoji is nil for the agent's own.
	emoji *string
	// direct, mentioned and unmentioned are the turns that get a reaction.
	direct, mentioned, unmentioned bool
}

// Emoji returns the reaction to a message that starts a turn, or "" for none.
func (a Acks) Emoji(agent *Agent, inGroup, addressed bool) string {
	switch {
	case !inGroup && !a.direct, inGroup && addressed && !a.mentioned, inGroup && !addressed && !a.unmentioned:
		return ""
	case a.emoji != nil:
		return *a.emoji
	}
	return cmp.Or(agent.Emoji, "👀")
}

// acks reads layers of settings, the most general first.
func (l *loader) acks(layers ...*node) Acks {
	acks := Acks{ReadReceipts: true, mentioned: true}
	for _, layer := range layers {
		var scope string
		l.decode(layer.get("sendReadReceipts"), &acks.ReadReceipts)
		l.decodeChoice(layer.get("ackReactionScope"), &scope, "group-mentions group-all direct all off none")
		if scope != "" {
			acks.direct, acks.unmentioned = scope == "direct" || scope == "all", scope == "group-all" || scope == "all"
			acks.mentioned = acks.unmentioned || scope == "group-mentions"
		}
		reaction := layer.get("ackReaction")
		if !reaction.is(json5.Object) {
			l.decode(reaction, &acks.emoji)
			continue
		}
		// WhatsApp's older spelling holds the scope too.
		keys := struct {
			Emoji  *string `config:"emoji"`
			Direct bool    `config:"direct"`
			Group  string  `config:"group" oneof:"always mentions never"`
		}{acks.emoji, true, "mentions"}
		l.decode(reaction, &keys)
		acks.emoji, acks.direct, acks.mentioned, acks.unmentioned = keys.Emoji, keys.Direct, keys.Group != "never", keys.Group == "always"
	}
	return acks
}
