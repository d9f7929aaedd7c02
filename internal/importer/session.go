package importer

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"pincer/internal/agent/prompt"
	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/route"
	"pincer/internal/store"
)

// A mark records a session's last import.
type mark struct {
	// Stamp and Tip are OpenClaw's side: its files, and the end of its conversation.
	Stamp string `json:"stamp"`
	Tip   string `json:"tip"`
	// ID and Updated are the session as it was written. If they still match, pincer has not changed it since.
	ID      string `json:"id"`
	Updated int64  `json:"updated"`
	// Taken is how much pincer holds of each of OpenClaw's transcripts.
	Taken map[string]extent `json:"taken,omitempty"`
}

func markName(key chat.SessionKey) string { return "session " + string(key) }

// An importState is a session's import mark, and pincer's copy of the session.
type importState struct {
	mark
	session *store.Session
}

func importStateOf(tx *store.Tx, key chat.SessionKey) (s importState, err error) {
	if s.mark, err = store.ImportMark[mark](tx, markName(key)); err == nil {
		s.session, err = tx.Session(key)
	}
	if s.Taken == nil {
		s.Taken = map[string]extent{}
	}
	return s, err
}

// diverged reports whether pincer has written to the session, or deleted it, since its import.
func (s importState) diverged() bool {
	return s.session != nil && (s.session.ID != s.ID || s.session.Exists() && s.session.UpdatedAt.UnixMilli() != s.Updated)
}

// A conversion is a session that has been read and is ready to be written.
type conversion struct {
	messageFormat
	session store.Session
	// stamp is empty if a transcript could not be read, so that it is tried again.
	stamp string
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
	v := &conversion{stamp: c.stamp(), messageFormat: messageFormat{group: kind != chat.Direct, main: main, updated: updated}}
	v.session = store.Session{
		Key: c.key, ID: c.SessionID, Kind: kind, Shared: v.group, LastRoute: r.address(c.lastDelivery()), Settings: r.settings(c),
		ActiveAt: time.UnixMilli(int64(cmp.Or(c.LastInteractionAt, c.UpdatedAt))), InputTokens: max(c.TotalTokens, 0),
		// A session without a model would be taken for a new one.
		Model: cmp.Or(modelRef(c.ModelProvider, c.Model), cmp.Or(agent.Models...), "unknown"),
	}
	if at := v.session.LastRoute; at != nil {
		v.channel = at.Channel
		if v.group {
			v.partition = r.target(agent, &chat.Inbound{Origin: *at, Peer: chat.Peer{Kind: kind, ID: at.Chat}}, false).Partition
		} else if c.ChatType != string(chat.Group) && c.ChatType != string(chat.Channel) {
			r.checkLastSender(agent, v, directChat(*at))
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
		b, whole := r.read(c, t)
		v.branches = append(v.branches, b)
		if !whole {
			v.stamp = ""
		}
	}
	return v
}

// checkLastSender notes an owner's chat, and warns if a guest last wrote in the main session.
func (r *run) checkLastSender(agent *config.Agent, v *conversion, last *chat.Inbound) {
	account := r.cfg.Account(last.Origin.Channel, last.Origin.Account)
	switch {
	case r.isOwner(last):
		v.ownerChat = last
	case v.main && account != nil && r.target(agent, last, false).SessionKey != v.session.Key:
		who := last.Origin.Target(false)
		r.skip(string(v.session.Key), "only owners continue this session, and "+who+", who last wrote in it, is not known as one",
			fmt.Sprintf("if that is you, add %q to commands.ownerAllowFrom", who))
		if len(r.owners.On(r.snapshot(), account)) > 0 && (account.Owners != nil || account.AllowFrom != nil) {
			v.session.LastRoute = nil // what is said in the owner's session must not go to a guest
		}
	}
}

func (r *run) read(c *candidate, t transcript) (b *branch, whole bool) {
	b, err := readBranch(t)
	missing := errors.Is(err, fs.ErrNotExist)
	if missing {
		r.skip(t.name, "this transcript of "+string(c.key)+" is missing", "restore it, then run: pincer doctor --fix")
	} else if err != nil {
		r.unreadable(t.name, err)
	}
	if len(b.damaged) > 0 {
		r.skip(t.name, fmt.Sprintf("line %d is damaged or over %d MiB, and was left out (%d such in all)", b.damaged[0], maxEvent>>20, len(b.damaged)),
			"nothing; the rest of the transcript is taken")
	}
	return b, err == nil || missing
}

func modelRef(provider, model string) string {
	if provider == "" || model == "" {
		return model
	}
	return provider + "/" + model
}

func (r *run) settings(c *candidate) store.Settings {
	oneOf := func(value string, choices ...string) string {
		value = strings.ToLower(value)
		if slices.Contains(choices, value) {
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
			r.skip(string(c.key), "its model "+ref+" gives way to the agent's: "+err.Error(), "choose one in that chat with /model")
		} else {
			settings.Model = ref
		}
	}
	switch oneOf(c.SendPolicy, "allow", "deny") {
	case "allow":
		settings.Send = store.SendOn
	case "deny":
		settings.Send = store.SendOff
	}
	return settings
}

// An outcome is what became of a session.
type outcome int

const (
	imported outcome = iota
	current
	kept      // because pincer has continued it
	deleted   // in pincer
	shortened // in OpenClaw
)

// decide returns the outcome that writing the conversion would have.
func (c *conversion) decide(s importState) outcome {
	switch b := c.current(); {
	case b.lacks(s.Taken[b.id]) && s.session.Exists():
		return shortened
	case !s.diverged():
		return imported
	case s.ID != "" && s.Tip == b.tip:
		return current
	case !s.session.Exists():
		return deleted
	}
	return kept
}

// write stores the session unless pincer has more of it, and counts its messages.
func (c *conversion) write(tx *store.Tx) (result outcome, messages int, err error) {
	before, err := importStateOf(tx, c.session.Key)
	if err != nil {
		return result, 0, err
	}
	result = c.decide(before)
	switch {
	case result == current:
		before.Stamp = c.stamp
		return result, 0, tx.SetImportMark(markName(c.session.Key), before.mark)
	case result == kept || result == shortened && c.updated.UnixMilli() > before.Updated:
		return c.writeAsPast(tx, before, result)
	case result != imported:
		return result, 0, nil
	}
	w := transcriptWriter{tx: tx, session: c.session, ended: c.updated}
	w.session.ID = before.ID
	for _, b := range c.branches {
		// A transcript that has lost events must not replace the copy from an earlier import.
		if !b.lacks(before.Taken[b.id]) && (len(b.path) > 0 || b == c.current()) {
			if err := c.replay(b, sink{w.begin, w.add}); err != nil {
				return result, 0, err
			}
			before.Taken[b.id] = b.extent()
		}
	}
	if err := tx.SaveSession(&w.session, c.updated); err != nil {
		return result, 0, err
	}
	return result, w.messages, cmp.Or(c.noteOwnerChat(tx),
		tx.SetImportMark(markName(c.session.Key), mark{c.stamp, c.current().tip, w.session.ID, c.updated.UnixMilli(), before.Taken}))
}

// writeAsPast stores OpenClaw's new messages as past transcripts, so that pincer's history is not overwritten.
func (c *conversion) writeAsPast(tx *store.Tx, before importState, result outcome) (outcome, int, error) {
	past, err := tx.PastTranscripts(c.session.Key)
	switch {
	case err != nil:
		return result, 0, err
	case before.ID == "": // so that a later deletion shows
		before.ID, before.Updated = before.session.ID, -1
	case before.ID != before.session.ID && !slices.Contains(past, before.ID):
		return deleted, 0, nil // it was deleted and started again, so the old messages must not return
	}
	w := transcriptWriter{tx: tx, session: store.Session{Key: c.session.Key}, ended: c.updated}
	for _, b := range c.branches {
		archived := *b
		archived.id += "-openclaw"
		if b.tip == "" || b.extent() == before.Taken[b.id] || b.extent() == before.Taken[archived.id] || b.lacks(before.Taken[archived.id]) {
			continue
		}
		if err := c.replay(&archived, sink{w.begin, w.add}); err != nil {
			return result, 0, err
		}
		before.Taken[archived.id] = b.extent()
	}
	return result, w.messages, cmp.Or(w.end(), tx.SetImportMark(markName(c.session.Key), before.mark))
}

// A transcriptWriter stores a session's transcripts one after another.
type transcriptWriter struct {
	tx       *store.Tx
	session  store.Session
	base     int64
	ended    time.Time
	messages int
}

func (w *transcriptWriter) begin(id string) (err error) {
	if err := w.end(); err != nil {
		return err
	}
	if w.session.ID, err = w.tx.ClaimTranscript(w.session.Key, id); err == nil {
		w.base, err = w.tx.LastMessageID()
	}
	return err
}

func (w *transcriptWriter) add(m store.Message) error {
	w.messages, w.ended = w.messages+1, m.At
	if m.Role == store.Summary {
		m.Covers += w.base
	}
	return w.tx.Append(&w.session, m)
}

func (w *transcriptWriter) end() error {
	if w.session.ID == "" {
		return nil
	}
	return w.tx.EndTranscript(w.session.Key, w.session.ID, w.ended)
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
