package e2e

import (
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pincer/internal/agent/prompt"
	"pincer/internal/model/modeltest"
)

var backlog = flag.Int("whatsapp.backlog", 120, "how many messages wait for the gateway")

func TestWhatsAppBacklogReachesTheAgentWholeAndOnce(t *testing.T) {
	h := newHome(t)
	w := h.dedicatedWhatsApp()
	h.set(object{"channels.whatsapp.groups": object{"*": object{"requireMention": false}}, "messages.queue.debounceMsByChannel.whatsapp": 0})
	h.model.Respond(func(r modeltest.Request) modeltest.Reply {
		if strings.HasPrefix(r.Messages[0].Content, prompt.Summarizer) {
			return modeltest.Reply{Text: "Bob has counted."}
		}
		return modeltest.Reply{Text: "NO_REPLY"}
	})
	for i := range *backlog {
		w.bob.Say(w.family, fmt.Sprint("backlog-", i))
	}
	started := time.Now()
	g := h.start()
	w.device.WaitDrained()
	t.Logf("%d messages were on disk after %v", *backlog, time.Since(started))
	w.bob.Say(w.family, "barrier")
	h.model.Await("barrier")
	w.bob.Say(w.family, "another barrier")
	h.model.Await("another barrier")

	seen := regexp.MustCompile(`backlog-\d+`).FindAllString(h.run("sessions", "show", "agent:main:whatsapp:group:"+w.family.ID()), -1)
	wantEqual(t, "messages", len(seen), *backlog)
	slices.Sort(seen)
	wantEqual(t, "different messages", len(slices.Compact(seen)), *backlog)
	g.stop()
	t.Logf("storing and answering them took %v of CPU", g.cmd.ProcessState.UserTime()+g.cmd.ProcessState.SystemTime())
}
