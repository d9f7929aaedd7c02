package gateway_test

import (
	"testing"
	"time"

	"pincer/internal/model"
)

func TestAWaitingMessageIsJudgedByTheConfigOfItsTurn(t *testing.T) {
	for overlay, want := range map[string][]string{
		`channels: { fake: { allowFrom: ["ann"] } }`:     {"own: A1"},
		`commands: { ownerAllowFrom: ["fake:another"] }`: {"own: A1", "own: ⚠️ Your access changed while that message waited. Please send it again."},
	} {
		t.Run(overlay, func(t *testing.T) {
			run(t, "", func(r *rig) {
				r.model.follow(slow(time.Second))
				r.receive(dm("own", "first"))
				r.receive(dm("own", "second"))
				r.reload("{" + overlay + "}")
				r.pass(time.Minute)
				r.wantSent(want...)
				r.equal(len(r.model.calls()), 1)
			})
		})
	}
}

func TestTwoAccountsNeverImplyTwoOwnersOfOneAgent(t *testing.T) {
	run(t, `{ commands: { ownerAllowFrom: [] }, channels: { fake: { accounts: { shop: { allowFrom: ["bob"] }, default: { allowFrom: ["ann"] } } } } }`, func(r *rig) {
		r.write("workspace/MEMORY.md", "a remembered secret")
		r.receive(dm("ann", "a spoken secret"))
		r.contains(everything(r.model.last()), "a remembered secret")
		msg := dm("bob", "hello")
		msg.Origin.Account = "shop"
		r.receive(msg)
		r.lacks(everything(r.model.last()), "secret")
		r.contains(r.log.String(), "commands.ownerAllowFrom")
	})
}

func TestAnAgentCannotReachAWorkspaceInsideItsOwn(t *testing.T) {
	run(t, `{ agents: { defaults: { workspace: "~/all" }, list: [{ id: "main" }, { id: "bob" }] } }`, func(r *rig) {
		r.write("all/bob/MEMORY.md", "Bob's secret")
		r.model.follow(calling(`read {"path": "bob/MEMORY.md"}`, `write {"path": "bob/AGENTS.md", "content": "x"}`, `write {"path": "mine.txt", "content": "x"}`))
		r.receive(dm("own", "look"))
		results := toolResults(r.model.last())
		r.contains(results[0], "Error")
		r.contains(results[1], "Error")
		r.lacks(results[2], "Error")
	})
}

func TestOnlyAnOwnerChoosesAModelThatTheConfigDoesNotName(t *testing.T) {
	run(t, `{ models: { providers: { test: { models: [{ id: "listed" }] } } }, channels: { fake: { allowFrom: ["*", "ann"] } } }`, func(r *rig) {
		r.receive(dm("ann", "/model test/costly"), dm("ann", "/model test/listed"))
		r.receive(dm("own", "/model test/costly"))
		r.wantSent("ann: ⚙️ That model is not available. Model is test/one.", "ann: ⚙️ Model set to test/listed.", "own: ⚙️ Model set to test/costly.")
	})
}

func TestACommandMayFollowAMentionPattern(t *testing.T) {
	run(t, `{ messages: { groupChat: { mentionPatterns: ["@?openclaw"] } } }`, func(r *rig) {
		r.receive(inGroup("own", "@openclaw /new"), inGroup("own", "try /new"))
		r.wantSent("#g: ✅ New session started.")
	})
}

func TestAReminderArrivesEvenIfTheModelIsDown(t *testing.T) {
	run(t, "", func(r *rig) {
		r.model.follow(calling(`cron {"action": "add", "at": "20m", "message": "take the bread out"}`))
		r.receive(dm("own", "remind me"))
		r.model.follow(failing(func(int, model.Request) error { return errOutage }))
		r.pass(time.Hour)
		r.contains(r.sent()[1], "could not carry it out", "take the bread out")
	})
}

func TestMessagesForARemovedAgentAreReportedAndAnsweredOnItsReturn(t *testing.T) {
	const bound = `{ ` + twoAgents + `, bindings: [{ agentId: "second", match: { channel: "fake" } }] }`
	run(t, bound, func(r *rig) {
		r.model.follow(slow(time.Hour))
		r.receive(dm("ann", "hello"))
		r.must(r.Close())
		r.model.follow(nil)
		r.start(`{}`)
		r.contains(r.log.String(), "has left the config", "agent:second:")
		r.reload(bound)
		r.wantSent("ann: A2")
	})
}
