package importer

import (
	"slices"
	"testing"
	"time"

	"pincer/internal/chat"
	"pincer/internal/queue/schedule"
	"pincer/internal/route"
	"pincer/internal/store"
	"pincer/internal/support/secret"
)

const stateSchema = `CREATE TABLE channel_pairing_allow_entries (channel_key, account_id, entry);
	CREATE TABLE cron_jobs (job_id, enabled, job_json);
	CREATE TABLE config_machine_state (state_key, value_json);`

func (r *rig) approvals() map[string]bool {
	approvals, err := store.Get(r.to.Own, (*store.Tx).PairedSenders)
	must(r.t, err)
	var owners []store.Owner
	must(r.t, r.to.Own.Read(func(tx *store.Tx) (err error) {
		owners, _, err = tx.Owners()
		return err
	}))
	named := map[string]bool{}
	for who := range approvals {
		named[who.Account+"/"+who.Sender] = slices.Contains(owners, store.Owner{AccountSender: who})
	}
	return named
}

func TestApprovalsCarryOverAndRevocationsHold(t *testing.T) {
	r := newRig(t, usualConfig)
	_, db := r.database("state/openclaw.sqlite", stateSchema+`INSERT INTO channel_pairing_allow_entries VALUES ('telegram', 'work', '3')`)
	must(t, db.Close())
	r.Write("credentials/telegram-allowFrom.json", `{"allowFrom": ["tg:4", 5, "*"]}`)
	r.Write("credentials/telegram-my-bot-allowFrom.json", `{"allowFrom": ["6"]}`)
	wantNotes(t, r.run().Skipped, "approval of *")
	want(t, r.approvals(), map[string]bool{"work/3": false, "default/4": false, "default/5": false, "my-bot/6": false})

	must(t, r.to.Own.Write(func(tx *store.Tx) error {
		return tx.Unpair(store.AccountSender{Channel: "telegram", Account: "default", Sender: "4"})
	}))
	r.Write("credentials/telegram-allowFrom.json", `{"allowFrom": ["4"]}`)
	r.run()
	r.Write("credentials/telegram-my-bot-allowFrom.json", `{"allow`)
	wantNotes(t, r.run().Skipped, "my-bot")
	want(t, r.approvals(), map[string]bool{"work/3": false, "my-bot/6": false})
}

func TestOnlyASenderWhoIsAloneBecomesTheOwner(t *testing.T) {
	for _, c := range []struct {
		keys, paired string
		owner        bool
	}{{"", `"1"`, true}, {"", `"1", "2"`, false}, {"allowFrom: [2, 3]", `"1"`, false}} {
		r := newRig(t, `{channels: {telegram: {botToken: "1:a", `+c.keys+`}}}`)
		r.Write("credentials/telegram-default-allowFrom.json", `{"allowFrom": [`+c.paired+`]}`)
		r.run()
		want(t, r.approvals()["default/1"], c.owner)
	}
}

func TestCronJobsKeepTheirScheduleAndGainNoTrust(t *testing.T) {
	r := newRig(t, usualConfig)
	exec, db := r.database("state/openclaw.sqlite", stateSchema)
	exec(`INSERT INTO cron_jobs VALUES ('news', 0, ?)`, `{"sessionTarget": "isolated", "schedule": {"kind": "cron", "expr": "0 7 * * *", "tz": "UTC"},
		"payload": {"kind": "agentTurn", "message": "news", "toolsAllow": ["*"]}, "delivery": {"mode": "announce", "channel": "telegram", "to": "-100", "threadId": 7}}`)
	must(t, db.Close())
	r.Write("cron/jobs.json", `{"jobs": [
		{"id": "tea", "sessionTarget": "main", "schedule": {"kind": "at", "atMs": 5000}, "payload": {"kind": "systemEvent", "text": "tea"}},
		{"id": "bob", "sessionKey": "agent:main:telegram:direct:222", "sessionTarget": "main", "schedule": {"kind": "every", "everyMs": 60000},
		 "payload": {"kind": "agentTurn", "message": "hi"}, "delivery": {"mode": "none"}},
		{"id": "script", "schedule": {"kind": "every", "everyMs": 60000}, "payload": {"kind": "command"}},
		{"id": "upkeep", "payload": {"kind": "heartbeat"}}]}`)
	wantNotes(t, r.run().Skipped, `"bob"`, `"script"`)
	want(t, toJSON(r.jobs), toJSON([]schedule.Entry{
		{
			ID: "news", Message: "news", Isolated: true, Trust: chat.Owner, When: schedule.When{Cron: "0 7 * * *", Zone: "UTC"},
			Delivery: &route.Destination{Channel: "telegram", Target: "-100", Thread: "7"},
		},
		{ID: "tea", Enabled: true, Message: "tea", Trust: chat.Owner, When: schedule.When{At: time.UnixMilli(5000)}, Delivery: &route.Destination{}},
		{ID: "bob", Enabled: true, Message: "hi", Isolated: true, Trust: chat.Guest, When: schedule.When{Every: time.Minute}},
	}))
}

func TestAProviderWithoutAKeyGetsAStoredOne(t *testing.T) {
	r := newRig(t, "{}")
	profile := func(id, provider, key string) string {
		return toJSON(object{"profiles": object{id: object{"type": "api_key", "provider": provider, "key": key}}})
	}
	exec, shared := r.database("state/openclaw.sqlite", stateSchema)
	exec(`INSERT INTO config_machine_state VALUES ('authProfiles.store', ?)`, profile("a", "openai", "shared-key"))
	exec, own := r.database(agentDatabase, `CREATE TABLE auth_profile_store (store_key, store_json)`)
	exec(`INSERT INTO auth_profile_store VALUES ('primary', ?)`, profile("b", "openai", "agent-key"))
	must(t, shared.Close())
	must(t, own.Close())
	r.Write("agents/main/agent/auth-profiles.json", `{"profiles": {"c": {"type": "api_key", "provider": "mine", "keyRef": {"source": "env", "id": "MINE"}}}}`)
	r.Env["MINE"] = "referred-key"
	wantKey := func(ref, keys string, key secret.Value) {
		t.Helper()
		cfg := r.With(`{agents: {defaults: {model: {primary: "` + ref + `"}}}, ` + keys + `}`)
		m, err := cfg.Models.Find(ref)
		must(t, err)
		want(t, m.Provider.Key == key && slices.Contains(cfg.Secrets, key) && len(cfg.Warnings) == 0, true)
	}
	wantKey("openai/x", "", "shared-key")
	wantKey("openai/x", `auth: {order: {openai: ["b", "a"]}}`, "agent-key")
	wantKey("mine/x", `models: {providers: {mine: {baseUrl: "http://127.0.0.1:1"}}}`, "referred-key")
	r.Env["OPENAI_API_KEY"] = "variable-key"
	wantKey("openai/x", "", "variable-key")
}

func TestWhatCannotCarryOverComesWithItsStep(t *testing.T) {
	r := newRig(t, "{}")
	r.Write("credentials/whatsapp/biz/creds.json", "{}")
	r.Write("extensions/voice-call/index.js", "")
	r.Write("agents/main/agent/auth-profiles.json", `{"profiles": {"x": {"type": "oauth", "provider": "anthropic"}}}`)
	wantNotes(t, Leftovers(r.cfg), "--account biz", "voice-call", "models.providers.anthropic.apiKey")
}
