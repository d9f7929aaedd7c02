package e2e

import (
	"fmt"
	"path/filepath"
	"testing"
)

func TestUsageIsSummedAsAsked(t *testing.T) {
	h := newHome(t)
	bot := h.addTelegram()
	wantContains(t, h.run("usage"), "No model has been called")
	h.start()
	bot.ask(ada, "apples")
	bot.ask(ada, "pears")
	bot.ask(bob, "plums")
	h.json("usage").want(object{"0.agentId": "main", "0.calls": 2, "1.calls": 1})
	h.json("usage", "--by", "model").want(object{"0.model": "test/small", "0.calls": 3})
	wantContains(t, h.run("usage"), "DAY", "CHAT", "telegram:")
	h.try("usage", "--by", "planet").wantError("day,agent")
}

func TestAFileIsSentFromTheCommandLine(t *testing.T) {
	h := newHome(t)
	bot := h.addTelegram()
	bot.Join(ada.DM())
	path := filepath.Join(h.dir, "report.txt")
	h.write(path, "figures")
	send := []string{"message", "send", "--channel", "telegram", "--target", fmt.Sprint(ada.ID), "--media"}
	h.run(append(send, path)...)
	wantEqual(t, "documents", len(bot.Calls("sendDocument")), 1)
	h.try(append(send, path+".missing")...).wantError("local file")
}
