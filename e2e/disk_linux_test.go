package e2e

import (
	"testing"

	"golang.org/x/sys/unix"

	"pincer/internal/channel/irc/irctest"
)

// fillDisk makes every write of the gateway to a file fail, until free is called.
func (g *gateway) fillDisk() (free func()) {
	t, pid := g.home.t, g.cmd.Process.Pid
	var before unix.Rlimit
	must(t, unix.Prlimit(pid, unix.RLIMIT_FSIZE, nil, &before))
	must(t, unix.Prlimit(pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Max: before.Max}, nil))
	return func() { must(t, unix.Prlimit(pid, unix.RLIMIT_FSIZE, &before, nil)) }
}

func TestFullDiskAcknowledgesNothingAndLosesNothing(t *testing.T) {
	h := newHome(t)
	bot := h.addTelegram()
	gw := h.start()
	gw.waitLog("account connected")
	free := gw.fillDisk()
	bot.DM(ada, "apples?")
	gw.waitLog("store incoming messages")
	gw.waitLog("store incoming messages") // so it has polled since the first failure
	wantEqual(t, "unacknowledged updates", bot.Pending(), 1)
	wantEqual(t, "model calls", len(h.model.Requests("")), 0)
	h.try("message", "send", "-t", "telegram:111", "-m", "hello").wantError("disk has space")

	free()
	bot.wantSent(ada.DM(), "about apples")
	bot.ask(ada, "barrier")
}

func TestAnswerWaitsForAFullDiskWithoutAskingAgain(t *testing.T) {
	h := newHome(t)
	bot := h.addTelegram()
	release := h.model.Hold("apples?")
	gw := h.start()
	bot.DM(ada, "apples?")
	h.model.Await("apples?")
	free := gw.fillDisk()
	release()
	gw.waitLog("could not be recorded", "disk has space")
	wantEqual(t, "messages sent", len(bot.AllSent()), 0)

	free()
	bot.wantSent(ada.DM(), "about apples")
	wantEqual(t, "model calls", len(h.model.Requests("")), 1)
}

func TestIRCMessageWaitsInMemoryForAFullDisk(t *testing.T) {
	h := newHome(t)
	person := h.addIRC().Connect("ada")
	gw := h.start()
	gw.waitLog("account connected")
	free := gw.fillDisk()
	person.Say("crab", "apples?")
	gw.waitLog("held in memory")
	free()
	wantEqual(t, "answer", person.Next(), irctest.Message{From: "crab", To: "ada", Text: "about apples"})
}
