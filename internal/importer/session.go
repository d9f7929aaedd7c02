package importer

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"pincer/internal/admit"
	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/prompt"
	"pincer/internal/route"
	"pincer/internal/store"
)

// A mark records a session's last import.
type mark struct {
	// Stamp and Tip are OpenClaw's side: its files, and the end of its conversation.
	Stamp string `json:"stamp"`
	Tip   string `json:"tip"`
	// ID and Updated are the session as it was written. While they hold, pincer has not gone on with it.
	ID      string `json:"id"`
	Updated int64  `json:"updated"`
}

func markName(key string) string { return "session " + key }

// A standing is what pincer has of a session.
type standing struct {
	mark
	session *store.Session
}

func standingOf(tx *store.Tx, key string) (s standing, err error) {
	if s.mark, err = store.ImportMark[mark](tx, markName(key)); err == nil {
		s.session, err = tx.Session(key)
	}
	return s, err
}

// diverged reports whether pincer has written to the session, or deleted it, since its import.
func (s standing) diverged() bool {
	return s.session != nil && (s.session.ID != s.ID || s.session.Exists() && s.session.UpdatedAt.UnixMilli() != s.Updated)
}

// A conversion is a session that has been read and is ready to be written.
type conversion struct {
	setting
	session store.Session
	stamp   string
	// branches ends with the current transcript's.
	branches  []*branch
	ownerChat *chat.Inbound
}

func (c *conversion) current() *branch { return c.branches[len(c.branches)-1] }

func (r *run) convert(agent *config.Agent, c *candidate) *conversion {
	updated := time.UnixMilli(int64(c.UpdatedAt))
	parts := keyParts(c.key)
	kind, _ := chat.ParseKind(c.ChatType)
	main := c.key == route.MainKey(r.cfg, agent)
	if len(parts) > 2 && (parts[1] == string(chat.Group) || parts[1] == string(chat.Channel)) {
		kind = chat.Kind(parts[1])
	} else if main || kind == "" {
		kind = chat.Direct
	}
	v := &conversion{stamp: c.stamp(), setting: setting{group: kind != chat.Direct, main: main, updated: updated}}
	v.session = store.Session{
		Key: c.key, ID: c.SessionID, Kind: kind, Shared: v.group, LastRoute: r.address(c.lastDelivery()), Settings: r.settings(c),
		ActiveAt: time.UnixMilli(int64(cmp.Or(c.LastInteractionAt, c.UpdatedAt))), InputTokens: max(c.TotalTokens, 0),
		// A session without a model would be taken for a new one.
		Model: cmp.Or(modelRef(c.ModelProvider, c.Model), cmp.Or(agent.Models...), "unknown"),
	}
	if at := v.session.LastRoute; at != nil {
		v.channel = at.Channel
		if v.group {
			v.audience = r.target(agent, &chat.Inbound{Origin: *at, Peer: chat.Peer{Kind: kind, ID: at.Chat}}, false).Audience
		} else if c.ChatType != string(chat.Group) && c.ChatType != string(chat.Channel) {
			r.placeDirect(agent, v, directChat(*at))
		}
	}
	if v.group {
		v.session.Subject, v.channel = c.Subject, cmp.Or(v.channel, parts[0])
	}
	v.writer = prompt.Writer{Channel: v.channel, Zone: agent.Zone}
	if platform := r.cfg.Catalog.Find(v.channel); platform != nil {
		v.writer.Channel = platform.Label
	}
	for _, t := range c.transcripts {
		v.branches = append(v.branches, r.read(c, t))
	}
	return v
}

// placeDirect looks at whom a direct session last heard from.
func (r *run) placeDirect(agent *config.Agent, v *conversion, last *chat.Inbound) {
	account := r.cfg.Account(last.Origin.Channel, last.Origin.Account)
	switch {
	case r.isOwner(last):
		v.ownerChat = last
	case v.main && account != nil && r.target(agent, last, false).SessionKey != v.session.Key:
		who := last.Origin.Target(false)
		r.skip(v.session.Key, "only owners continue this session, and "+who+", who last wrote in it, is not known as one",
			fmt.Sprintf("if that is you, add %q to commands.ownerAllowFrom", who))
		if admit.HasOwner(account) && (account.Owners != nil || account.AllowFrom != nil) {
			v.session.LastRoute = nil // what is said in the owner's session must not go to a guest
		}
	}
}

func (r *run) read(c *candidate, t transcript) *branch {
	b, err := readBranch(t)
	if errors.Is(err, fs.ErrNotExist) {
		r.skip(t.name, "this transcript of "+c.key+" is missing", "restore it, then run: pincer doctor --fix")
	} else if err != nil {
		r.unreadable(t.name, err)
	}
	if len(b.damaged) > 0 {
		r.skip(t.name, fmt.Sprintf("line %d is damaged or over %d MiB, and was left out (%d such in all)", b.damaged[0], maxEvent>>20, len(b.damaged)),
			"nothing; the rest of the transcript is taken")
	}
	return b
}

func modelRef(provider, model string) string {
	if provider == "" || model == "" {
		return model
	}
	return provider + "/" + model
}

func (r *run) settings(c *candidate) store.Settings {
	oneOf := func(value string, choices ...string) string {
		if value = strings.ToLower(value); slices.Contains(choices, value) {
			return value
		}
		return ""
	}
	settings := store.Settings{
		Activation: oneOf(c.GroupActivation, store.ActivationMention, store.ActivationAlways),
		Thinking:   oneOf(c.ThinkingLevel, config.ThinkingLevels...),
		Verbose:    oneOf(c.VerboseLevel, "on", "off", "full"),
		Queue:      oneOf(c.QueueMode, "steer", "followup", "collect", "interrupt"),
	}
	if ref := modelRef(c.ProviderOverride, c.ModelOverride); ref != "" && c.ModelOverrideSource != "auto" {
		if _, err := r.cfg.Models.Find(ref); err != nil {
			r.skip(c.key, "its model "+ref+" gives way to the agent's: "+err.Error(), "choose one in that chat with /model")
		} else {
			settings.Model = ref
		}
	}
	if c.SendPolicy == "deny" {
		r.skip(c.key, "it was muted with /send off, which does not carry over", "add a deny rule for this key to session.sendPolicy")
	}
	return settings
}

// An outcome is what became of a session.
type outcome int

const (
	imported outcome = iota
	current
	kept
)

// judge says what writing the conversion would come to.
func (c *conversion) judge(s standing) outcome {
	switch {
	case !s.diverged():
		return imported
	case s.ID != "" && s.Tip == c.current().tip:
		return current
	}
	return kept
}

// write stores the session unless pincer has its own history there, and counts its messages.
func (c *conversion) write(tx *store.Tx) (result outcome, messages int, err error) {
	session := c.session
	before, err := standingOf(tx, session.Key)
	if result = c.judge(before); err != nil || result == kept {
		return result, 0, err
	} else if result == current {
		before.Stamp = c.stamp
		return result, 0, tx.SetImportMark(markName(session.Key), before.mark)
	}
	var base int64
	ended := c.updated
	session.ID = before.ID
	to := sink{
		begin: func(id string) (err error) {
			if session.ID != "" {
				if err := tx.EndTranscript(session.Key, session.ID, ended); err != nil {
					return err
				}
			}
			if session.ID, err = tx.ClaimTranscript(session.Key, id); err == nil {
				base, err = tx.LastMessageID()
			}
			return err
		},
		add: func(m store.Message) error {
			if messages, ended = messages+1, m.At; m.Role == store.Summary {
				m.Covers += base
			}
			return tx.Append(&session, m)
		},
	}
	// What an earlier import took outlives the loss of its file.
	lost := len(c.current().path) == 0 && c.current().id == before.ID
	for _, b := range c.branches {
		if !lost && (len(b.path) > 0 || b == c.current()) {
			if err := c.replay(b, to); err != nil {
				return result, 0, err
			}
		}
	}
	if err := tx.SaveSession(&session, c.updated); err != nil {
		return result, 0, err
	}
	return result, messages, cmp.Or(c.noteOwnerChat(tx),
		tx.SetImportMark(markName(session.Key), mark{c.stamp, c.current().tip, session.ID, c.updated.UnixMilli()}))
}

// noteOwnerChat relies on sessions being written newest first.
func (c *conversion) noteOwnerChat(tx *store.Tx) error {
	if c.ownerChat == nil {
		return nil
	}
	if known, err := tx.OwnerChat(); known != nil || err != nil {
		return err
	}
	return tx.NoteOwnerChat(c.ownerChat)
}
