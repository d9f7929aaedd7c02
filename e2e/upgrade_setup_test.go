package e2e

import (
	"database/sql"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	_ "modernc.org/sqlite" // the driver

	"pincer/internal/channel/telegram/telegramtest"
	"pincer/internal/model/modeltest"
)

// releasedDir holds state that a released build wrote. Its README lists what is in it.
const releasedDir = "testdata/released"

// releasedAt is when that build was killed.
var releasedAt = time.Date(2027, time.January, 2, 16, 27, 46, 0, time.UTC)

// How long the gateway has been down. The long stop outlasts pairing codes and
// every record that is kept for a limited time, and makes schedules overdue.
const (
	shortStop = time.Minute
	longStop  = 90 * 24 * time.Hour
)

// The people and groups of the released state, beside Ada, Bob, Cyd and the club.
var (
	releasedDee = telegramtest.User{ID: 444, Name: "Dee"}
	releasedEve = telegramtest.User{ID: 555, Name: "Eve"}
	releasedFay = telegramtest.User{ID: 666, Name: "Fay"}
	releasedGus = telegramtest.User{ID: 777, Name: "Gus"}

	releasedChoir  = telegramtest.Group(-100601, "Choir")
	releasedOffice = telegramtest.Group(-100602, "Office")
	releasedPanel  = telegramtest.Group(-100603, "Panel")
	releasedQuiet  = telegramtest.Group(-100604, "Quiet")
	releasedFamily = telegramtest.Group(-1005001, "Family")
)

// An upgrade is a home whose state the released build wrote.
type upgrade struct {
	*home
	bot telegramBot
	// zone is the agents' time zone. It is about noon there, so the day does not change during a test.
	zone *time.Location
}

// newUpgrade returns a home with the released state, written as long ago as stop.
func newUpgrade(t *testing.T, stop time.Duration) *upgrade {
	u := newUpgradeWithoutState(t)
	files := os.DirFS(filepath.Join(releasedDir, "state"))
	must(t, fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(files, name)
		must(t, err)
		path, isDump := strings.CutSuffix(filepath.Join(u.state, name), ".sql")
		if isDump {
			u.loadDump(path, redate(t, string(data), time.Now().Add(-stop).In(u.zone)))
		} else {
			u.write(path, string(data))
		}
		return nil
	}))
	return u
}

// newUpgradeWithoutState returns a home with only the config. That names no
// owner and no allowed sender, so everyone's rights come from the stored approvals.
func newUpgradeWithoutState(t *testing.T) *upgrade {
	hoursAhead := 12 - time.Now().UTC().Hour()
	u := &upgrade{
		home: newServedHome(t), bot: newTelegramBot(t, "crab_bot"),
		zone: time.FixedZone(fmt.Sprintf("Etc/GMT%+d", -hoursAhead), hoursAhead*60*60),
	}
	u.bot.Join(ada.DM(), bob.DM(), releasedDee.DM(), releasedEve.DM(), releasedFay.DM(), releasedGus.DM(),
		club, releasedChoir, releasedOffice, releasedPanel, releasedFamily)
	u.set(object{
		"channels.telegram":            object{"botToken": u.bot.Token, "apiRoot": u.bot.APIRoot, "dmPolicy": "pairing", "groupPolicy": "open"},
		"agents.list":                  list{object{"id": "main", "default": true}, object{"id": "critic", "model": "test/large"}},
		"agents.defaults.heartbeat":    object{"every": "1d", "target": "last"},
		"agents.defaults.userTimezone": u.zone.String(),
		"broadcast":                    object{"strategy": "sequential", "telegram:-100603": list{"main", "critic"}},
		// This tells an owner's turn from the operator's.
		"tools.trust.owner.deny": list{"edit"},
	})
	u.model.Respond(func(r modeltest.Request) modeltest.Reply {
		if strings.Contains(r.Last(), "interrupted") {
			return modeltest.Reply{Text: "about errand"}
		}
		return answerLastQuestion(r)
	})
	return u
}

func (u *upgrade) loadDump(path, dump string) {
	u.write(path, "") // so that only its user can read it
	db, err := sql.Open("sqlite", path)
	must(u.t, err)
	_, err = db.ExecContext(u.t.Context(), dump)
	must(u.t, err)
	must(u.t, db.Close())
}

var (
	dumpedTime   = regexp.MustCompile(`\b202\d-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)`)
	dumpedMillis = regexp.MustCompile(`\b17989\d{8}\b`)
)

// redate moves every stored time in a dump, as if the build had been killed at another moment.
func redate(t *testing.T, dump string, killed time.Time) string {
	shift := killed.Sub(releasedAt).Truncate(time.Second)
	dump = dumpedTime.ReplaceAllStringFunc(dump, func(text string) string {
		at, err := time.Parse(time.RFC3339Nano, text)
		must(t, err)
		return at.Add(shift).Format(time.RFC3339Nano)
	})
	dump = dumpedMillis.ReplaceAllStringFunc(dump, func(text string) string {
		millis, err := strconv.ParseInt(text, 10, 64)
		must(t, err)
		return strconv.FormatInt(millis+shift.Milliseconds(), 10)
	})
	const usageDay = "'" + time.DateOnly + "'"
	return strings.ReplaceAll(dump, releasedAt.Format(usageDay), killed.Format(usageDay))
}

// A series is messages that one chat must get in this order. Each is given by a part of its text.
type series struct {
	chat  telegramtest.Chat
	texts []string
}

// dueMessages are all that the bot must send, by name. Different series may interleave.
type dueMessages map[string]series

// releasedBacklog is what the released state owes its chats.
func releasedBacklog() dueMessages {
	return dueMessages{
		// The web chat's turn comes between dates and melons, and is sent to no chat.
		"main":      {ada.DM(), []string{"about errand", "about figs", "about dates", "about melons", "about mangoes", "about ferns"}},
		"bob":       {bob.DM(), []string{"about olives", "Compacted 4 messages", "about lemons"}},
		"club":      {club, []string{"about ending"}},
		"family":    {releasedFamily, []string{"about weather"}},
		"panel":     {releasedPanel, []string{"about verdict", "about verdict"}},
		"tablets":   {releasedDee.DM(), []string{"about tablets"}},
		"rehearsal": {releasedChoir, []string{"about rehearsal"}},
		"invoices":  {ada.DM(), []string{"about invoices"}},
		"agenda":    {releasedOffice, []string{"about agenda"}},
		"draft":     {releasedFay.DM(), []string{"about fable"}},
		"outbox":    {releasedEve.DM(), []string{"part two", "part three", "The report", "report.txt"}},
	}
}

func (b dueMessages) len() (n int) {
	for _, s := range b {
		n += len(s.texts)
	}
	return n
}

// wantBacklog waits for as many messages as the backlog has, which must be those.
func (u *upgrade) wantBacklog(want dueMessages) {
	u.t.Helper()
	got := map[int64][]string{}
	for range want.len() {
		sent := u.bot.NextSent()
		if sent.File != nil {
			sent.Text = sent.File.Name
		}
		got[sent.Chat] = append(got[sent.Chat], sent.Text)
	}
	for name, s := range want {
		rest := got[s.chat.ID]
		for _, part := range s.texts {
			i := slices.IndexFunc(rest, func(text string) bool { return strings.Contains(text, part) })
			if i < 0 {
				u.t.Fatalf("%s: want %q in chat %d, but the chats got %#v", name, s.texts, s.chat.ID, got)
			}
			rest = rest[i+1:]
		}
	}
}

// catchUp starts a gateway and waits until it has sent the released backlog.
func (u *upgrade) catchUp() *gateway {
	u.t.Helper()
	gw := u.start()
	u.wantBacklog(releasedBacklog())
	return gw
}

// wantNothingLeft stops the gateway, and checks that it sent only so many messages and owes no more.
func (u *upgrade) wantNothingLeft(gw *gateway, sent int) {
	u.t.Helper()
	gw.stop()
	wantEqual(u.t, "messages sent", len(u.bot.AllSent()), sent)
	u.json("status").want(object{"agents.0.waiting": 0, "agents.1.waiting": 0, "deliveries.queued": 0})
}

// turns returns the requests that asked about a topic, without those for a summary that only quote it.
func (u *upgrade) turns(topic string) []modeltest.Request {
	return slices.DeleteFunc(u.model.Requests(topic+"?"), func(r modeltest.Request) bool { return len(r.Tools) == 0 })
}

// turn returns the one request that asked about a topic.
func (u *upgrade) turn(topic string) modeltest.Request {
	u.t.Helper()
	requests := u.turns(topic)
	wantEqual(u.t, "turns about "+topic, len(requests), 1)
	return requests[0]
}

// The levels of rights, as the model's request shows them.
const (
	guestRights    = "guest"
	ownerRights    = "owner"
	operatorRights = "operator"
)

// wantRights checks that a request has the memory and the tools of one of the levels.
func wantRights(t testing.TB, what string, r modeltest.Request, levels ...string) {
	t.Helper()
	has := func(tool string) bool { return slices.Contains(r.ToolNames(), tool) }
	memory := strings.Contains(r.Text(), "under the heron")
	level := "mixed"
	switch {
	case !memory && !slices.ContainsFunc([]string{"read", "write", "edit", "exec", "memory_search"}, has):
		level = guestRights
	case memory && has("read") && has("edit"):
		level = operatorRights
	case memory && has("read"):
		level = ownerRights
	}
	if !slices.Contains(levels, level) {
		t.Errorf("%s: got %s rights (memory %t, tools %q), want %q", what, level, memory, r.ToolNames(), levels)
	}
}

// schedules returns the cron jobs by name.
func (u *upgrade) schedules() document {
	u.t.Helper()
	byName := object{}
	for _, job := range u.json("cron", "list").at("jobs").value.(list) {
		byName[job.(object)["name"].(string)] = job
	}
	return document{u.t, byName}
}

// callsBySender returns how many model calls each sender has been charged for.
func (u *upgrade) callsBySender() map[string]int {
	u.t.Helper()
	calls := map[string]int{}
	for _, row := range u.json("usage", "--by", "sender", "--days", "365").value.(list) {
		calls[row.(object)["sender"].(string)] = int(row.(object)["calls"].(float64))
	}
	return calls
}
