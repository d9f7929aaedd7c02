package discordtest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"pincer/internal/channel/channeltest"
	"pincer/internal/chat"
)

const (
	flagNoEmbeds  = 1 << 2
	flagEphemeral = 1 << 6
)

// A Sent is a message from the bot that the server accepted.
type Sent struct {
	ID, Channel, Text string
	File              *File
	Buttons           []chat.Button
	// ReplyTo is empty if the quoted message does not exist.
	ReplyTo string
	Flags   int
	// PingsMany is set if it notified a role, @everyone or @here.
	PingsMany bool
	// Command is the slash command that it responds to. If it is Ephemeral, only that command's user sees it.
	Command   string
	Ephemeral bool
	Deleted   bool

	nonce string
}

// NextSent waits for the oldest message from the bot that it has not yet returned.
func (b *Bot) NextSent() Sent {
	b.t.Helper()
	i := channeltest.Shift(b.t, &b.mu, "a message from the Discord bot", &b.unread)
	return channeltest.Read(&b.mu, func() Sent { return b.sent[i] })
}

// Reread returns a message from the bot as it is now.
func (b *Bot) Reread(id string) Sent {
	return channeltest.Read(&b.mu, func() Sent { return *b.ownLocked(id) })
}

func (b *Bot) ownLocked(id string) *Sent {
	if i := slices.IndexFunc(b.sent, func(s Sent) bool { return s.ID == id }); i >= 0 {
		return &b.sent[i]
	}
	return nil
}

// AddCommand registers a slash command, as another program might have.
func (b *Bot) AddCommand(name, description string) {
	b.mu.Update(func() { b.commands = append(b.commands, object{"type": 1, "name": name, "description": description}) })
}

// WaitCommand waits until a slash command is registered, and returns the description of each.
func (b *Bot) WaitCommand(name string) map[string]any {
	b.t.Helper()
	all := map[string]any{}
	b.mu.Wait(b.t, "the command /"+name, func() bool {
		clear(all)
		for _, c := range b.commands {
			all[c["name"].(string)] = c["description"]
		}
		return all[name] != nil
	})
	return all
}

func readRequest(r *http.Request) (req request, err error) {
	req.Request = r
	switch contentType := r.Header.Get("Content-Type"); {
	case strings.HasPrefix(contentType, "multipart/form-data"):
		part, header, err := r.FormFile("files[0]")
		if err != nil {
			return req, err
		}
		req.payload, req.file = []byte(r.FormValue("payload_json")), &File{Name: header.Filename}
		req.file.Data, err = io.ReadAll(part)
		return req, errors.Join(err, part.Close())
	case contentType == "application/json":
		req.payload, err = io.ReadAll(r.Body)
	}
	return req, err
}

func (b *Bot) routes() map[string]handler {
	const message = " /channels/{channel}/messages/{message}"
	return map[string]handler{
		GetGateway: func(request) any {
			return object{"url": b.gatewayURL(), "shards": 1, "session_start_limit": object{"total": 1000, "remaining": 1000 - b.starts, "reset_after": 3600000}}
		},
		"GET /users/@me": func(request) any { return b.object() },
		"POST /users/@me/channels": func(r request) any {
			var params map[string]string
			if json.Unmarshal(r.payload, &params) != nil || params["recipient_id"] == "" {
				return invalidBody
			}
			return b.directLocked(params["recipient_id"]).object()
		},
		"GET /guilds/{guild}/members/{user}": func(r request) any {
			if user, ok := b.members[r.PathValue("guild")+" "+r.PathValue("user")]; ok {
				return user.member()
			}
			return Failure{Status: http.StatusNotFound, Code: 10007, Message: "Unknown Member"}
		},
		GetChannel:         func(r request) any { return r.channel.object() },
		ListMessages:       listMessages,
		CreateMessage:      b.createMessage,
		Typing:             func(request) any { return nil },
		"GET" + message:    withMessage(func(r request, i int) any { return r.channel.messages[i] }),
		"PATCH" + message:  withMessage(b.editMessage),
		"DELETE" + message: withMessage(b.deleteMessage),
		React:              withMessage(func(request, int) any { return nil }),
		Respond:            b.respond,

		"GET /applications/" + b.ID + "/commands":  func(request) any { return append([]object{}, b.commands...) },
		"POST /applications/" + b.ID + "/commands": b.createCommand,
	}
}

func withMessage(handle func(r request, index int) any) handler {
	return func(r request) any {
		if i := r.channel.find(r.PathValue("message")); i >= 0 {
			return handle(r, i)
		}
		return unknownMessage
	}
}

// listMessages gives the oldest after the given id, newest first.
func listMessages(r request) any {
	after, _ := strconv.ParseUint(r.FormValue("after"), 10, 64)
	limit, err := strconv.Atoi(r.FormValue("limit"))
	if err != nil || limit < 1 || limit > 100 {
		return invalidBody
	}
	page := []object{}
	for _, m := range r.channel.messages {
		if id, _ := strconv.ParseUint(m["id"].(string), 10, 64); id > after && len(page) < limit {
			page = append(page, m)
		}
	}
	slices.Reverse(page)
	return page
}

type messageParams struct {
	Content      string      `json:"content"`
	Flags        *int        `json:"flags"`
	Components   []component `json:"components"`
	Nonce        string      `json:"nonce"`
	EnforceNonce bool        `json:"enforce_nonce"`
	Reference    *struct {
		ID         string `json:"message_id"`
		FailIfGone *bool  `json:"fail_if_not_exists"`
	} `json:"message_reference"`
	AllowedMentions *struct{ Parse []string } `json:"allowed_mentions"`
}

func (p *messageParams) valid(file *File) bool {
	_, valid := readButtons(p.Components)
	return valid && (strings.TrimSpace(p.Content) != "" || file != nil) && utf8.RuneCountInString(p.Content) <= 2000 && len(p.Nonce) <= 25
}

func (p *messageParams) pingsMany() bool {
	allows := func(kind string) bool {
		return p.AllowedMentions == nil || slices.Contains(p.AllowedMentions.Parse, kind)
	}
	return allows("everyone") && (strings.Contains(p.Content, "@everyone") || strings.Contains(p.Content, "@here")) ||
		allows("roles") && strings.Contains(p.Content, "<@&")
}

func (b *Bot) createMessage(r request) any {
	var p messageParams
	if json.Unmarshal(r.payload, &p) != nil || !p.valid(r.file) || r.channel.kind == forumChannel {
		return invalidBody
	}
	if i := slices.IndexFunc(b.sent, func(s Sent) bool { return s.nonce == p.Nonce }); i >= 0 && p.EnforceNonce && p.Nonce != "" {
		return object{"id": b.sent[i].ID}
	}
	sent := Sent{Channel: r.channel.ID, File: r.file, nonce: p.Nonce}
	switch quote := p.Reference; {
	case quote == nil:
	case r.channel.find(quote.ID) >= 0:
		sent.ReplyTo = quote.ID
	case quote.FailIfGone == nil || *quote.FailIfGone:
		return invalidBody
	}
	return b.acceptLocked(sent, &p)
}

func (b *Bot) acceptLocked(sent Sent, p *messageParams) (msg object) {
	sent.Text, sent.Flags, sent.PingsMany = p.Content, *cmp.Or(p.Flags, new(0)), p.pingsMany()
	sent.Buttons, _ = readButtons(p.Components)
	sent.Ephemeral = sent.Flags&flagEphemeral != 0
	if !sent.Ephemeral {
		msg = b.postLocked(Message{In: b.channelLocked(sent.Channel), From: b.User, Text: sent.Text, ReplyTo: sent.ReplyTo, File: sent.File})
		sent.ID, msg["components"] = msg["id"].(string), append([]component{}, p.Components...)
	}
	b.unread = append(b.unread, len(b.sent))
	b.sent = append(b.sent, sent)
	return msg
}

func (b *Bot) editMessage(r request, i int) any {
	var p messageParams
	sent := b.ownLocked(r.PathValue("message"))
	if sent == nil {
		return Forbidden
	} else if json.Unmarshal(r.payload, &p) != nil || !p.valid(sent.File) {
		return invalidBody
	}
	sent.Text, sent.PingsMany = p.Content, sent.PingsMany || p.pingsMany()
	if p.Flags != nil { // an edit can change no other flag
		sent.Flags = sent.Flags&^flagNoEmbeds | *p.Flags&flagNoEmbeds
	}
	if p.Components != nil {
		sent.Buttons, _ = readButtons(p.Components)
		r.channel.messages[i]["components"] = p.Components
	}
	return b.editLocked(r.channel, b.User, sent.ID, p.Content)
}

func (b *Bot) deleteMessage(r request, _ int) any {
	sent := b.ownLocked(r.PathValue("message"))
	if sent == nil {
		return Forbidden
	}
	sent.Deleted = true
	b.deleteLocked(r.channel, sent.ID)
	return nil
}

func (b *Bot) respond(r request) any {
	var p struct {
		Type int
		Data messageParams
	}
	key := r.PathValue("id") + " " + r.PathValue("token")
	sent, open := b.asked[key]
	if !open {
		return Failure{Status: http.StatusNotFound, Code: 10062, Message: "Unknown interaction"}
	}
	switch {
	case json.Unmarshal(r.payload, &p) != nil:
		return invalidBody
	case p.Type == 6 && sent.Command == "": // only a press can be acknowledged in silence
	case p.Type == 4 && p.Data.valid(nil):
		b.acceptLocked(sent, &p.Data)
	default:
		return invalidBody
	}
	delete(b.asked, key)
	return nil
}

var nameAndDescription = regexp.MustCompile(`^[-_a-z0-9]{1,32}\n.{1,100}$`)

func (b *Bot) createCommand(r request) any {
	var command object
	if json.Unmarshal(r.payload, &command) != nil {
		return invalidBody
	}
	options, _ := command["options"].([]any)
	for _, part := range append(slices.Clip(options), command) {
		if part, _ := part.(object); !nameAndDescription.MatchString(fmt.Sprintf("%s\n%s", part["name"], part["description"])) {
			return invalidBody
		}
	}
	b.commands = append(slices.DeleteFunc(b.commands, func(c object) bool { return c["name"] == command["name"] }), command)
	return command
}
