//go:build unix

package gateway_test

import (
	"os"
	"path/filepath"
	"testing"
)

const nestedAgents = `{agents: {defaults: {workspace: "~/shared"}, list: [{id: "main", default: true}, {id: "bob"}, {id: "far", workspace: "~/far"}]}}`

func TestNoLinkReachesAnotherAgentOrTheState(t *testing.T) {
	for name, c := range map[string]struct {
		target string
		link   func(target, name string) error
	}{
		"symbolic": {"shared/bob/MEMORY.md", os.Symlink}, "hard": {"shared/bob/MEMORY.md", os.Link},
		"hard, outside": {"far/MEMORY.md", os.Link}, "hard, to the state": {"credentials/session.json", os.Link},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, nestedAgents, func(r *rig) {
				home := r.source.Paths.Home
				r.write(c.target, "zebra canary")
				r.write("shared/memory/own.md", "zebra crossing")
				for _, name := range []string{"memory/b.md", "memory/2000-01-01.md", "MEMORY.md", "SOUL.md"} {
					r.must(c.link(filepath.Join(home, c.target), filepath.Join(home, "shared", name)))
				}
				r.model.follow(calling(`memory_get {"path": "memory/b.md"}`, `memory_search {"query": "zebra"}`, `read {"path": "memory/b.md"}`))
				r.receive(dm("own", "look"))
				r.lacks(everything(r.model.last()), "canary")
				r.contains(everything(r.model.last()), "zebra crossing", "SOUL.md is left out")
			})
		})
	}
}

func TestAnAgentThatLeavesTheConfigKeepsItsFilesClosed(t *testing.T) {
	const before = `{agents: {defaults: {workspace: "~/shared"}, list: [{id: "main", default: true}, {id: "bob"}, {id: "eve", workspace: "~/shared/e", agentDir: "~/shared/db"}]}}`
	run(t, before, func(r *rig) {
		for _, name := range []string{"bob/MEMORY.md", "e/MEMORY.md", "db/notes"} {
			r.write("shared/"+name, "canary")
		}
		r.reload(`{agents: {defaults: {workspace: "~/shared"}}}`)
		r.model.follow(calling(`read {"path": "bob/MEMORY.md"}`, `read {"path": "e/MEMORY.md"}`, `read {"path": "db/notes"}`))
		r.receive(dm("own", "look"))
		results := toolResults(r.model.last())
		r.equal(len(results), 3)
		for _, result := range results {
			r.contains(result, "private")
		}
	})
}
