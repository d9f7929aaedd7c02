package irc_test

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pincer/internal/channel"
	"pincer/internal/channel/channeltest"
	"pincer/internal/channel/irc"
	"pincer/internal/chat"
)

const annSays = ":ann!~u@host PRIVMSG juniper :"

func TestBusyHost(t *testing.T) {
	virtual(t, "PING is answered and the rest comes as one batch", func(t *testing.T) {
		s := play(t, newSettings(), nil)
		busy := s.host.HoldNext()
		s.say(annSays + "1")
		s.say(annSays+"2", "PING :alive?", annSays+"3")
		wantEqual(t, s.remember("PONG"), []string{"PONG alive?"})
		elapse(time.Hour)
		wantNoError(t, s.send("ann", "sending works too"))
		busy.Accept()
		synctest.Wait()
		wantEqual(t, s.texts(), []string{"1", "2", "3"})
		wantEqual(t, len(s.host.Batches()), 2)
	})
	virtual(t, "the queue is bounded", func(t *testing.T) {
		s := play(t, newSettings(), nil)
		busy := s.host.HoldNext()
		s.say(annSays + "first")
		s.say(strings.Repeat(annSays+"flood\n", irc.InboxLimit+7))
		busy.Accept()
		synctest.Wait()
		wantEqual(t, len(s.texts()), 1+irc.InboxLimit)
		s.wantLogged("lost messages", "count=7")
	})
	virtual(t, "a disconnect loses nothing", func(t *testing.T) {
		s := play(t, newSettings(), nil)
		busy := s.host.HoldNext()
		s.say(annSays + "1")
		s.say(annSays+"2", hangUp)
		wantFailure(t, s.send("ann", "hello"), channel.Offline)
		elapse(time.Hour)
		busy.Accept()
		wantFailure(t, s.run.Wait(), channel.Temporary)
		wantEqual(t, s.texts(), []string{"1", "2"})
	})
	virtual(t, "nor does one before the rooms are joined", func(t *testing.T) {
		s := play(t, newSettings("#room"), script{"JOIN ": annSays + "early\n" + hangUp})
		wantFailure(t, s.run.Wait(), channel.Temporary)
		wantEqual(t, s.texts(), []string{"early"})
	})
	virtual(t, "nor does a shutdown", func(t *testing.T) {
		s := play(t, newSettings(), script{"QUIT": annSays + "3\n" + hangUp})
		busy := s.host.HoldNext()
		s.say(annSays + "1")
		s.say(annSays + "2")
		time.AfterFunc(3*time.Second, busy.Accept)
		_ = s.run.Stop()
		wantEqual(t, s.texts(), []string{"1", "2", "3"})
	})
	virtual(t, "a stuck host and server do not hold up a shutdown", func(t *testing.T) {
		s := play(t, newSettings(), script{"QUIT": ""})
		s.host.HoldNext()
		s.say(annSays + "1")
		_ = s.run.Stop()
		s.wantLogged("lost messages", "count=1")
	})
}

func TestKeepAlive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := play(t, newSettings(), nil)
		elapse(24 * time.Hour)
		wantNoError(t, s.send("ann", "still here"))
		s.change(script{"PING ": ""})
		began := time.Now()
		wantFailure(t, s.run.Wait(), channel.Temporary)
		wantEqual(t, time.Since(began) <= 2*time.Minute, true)
	})
}

func TestRejoining(t *testing.T) {
	virtual(t, "after a passing refusal, which is logged once", func(t *testing.T) {
		s := play(t, newSettings("#room"), script{"JOIN ": ":srv 477 juniper $ :You need to be logged in"})
		elapse(time.Hour)
		wantEqual(t, strings.Count(s.logged(), "You need to be logged in"), 1)
		s.remember()
		s.change(basicScript)
		elapse(time.Hour)
		wantEqual(t, s.remember("JOIN"), []string{"JOIN #room"})
	})
	virtual(t, "not after a ban or a kick", func(t *testing.T) {
		s := play(t, newSettings("#room", "#banned"), script{"JOIN #banned": ":srv 474 juniper #banned :Banned"})
		s.remember()
		s.say(":op!o@h KICK #room juniper")
		elapse(time.Hour)
		wantEqual(t, s.remember("JOIN"), nil)
	})
}

func TestSendOutcomes(t *testing.T) {
	for name, c := range map[string]struct {
		to     string
		script script
		want   channel.Failure
	}{
		"hung up on":          {"#room", script{"PRIVMSG": hangUp}, channel.Uncertain},
		"never confirmed":     {"#room", script{"PING ": ""}, channel.Uncertain},
		"lost while checking": {"ann!~u@host", script{"USERHOST ": hangUp}, channel.Offline},
		"cannot be checked":   {"ann!~u@host", script{"USERHOST ": ":srv 421 juniper USERHOST :Unknown command"}, channel.Permanent},
		"too many targets":    {"ann", script{"PRIVMSG": ":srv 707 juniper ann :Targets changing too fast"}, channel.Temporary},
		"caller id":           {"ann", script{"PRIVMSG": ":srv 716 juniper Ann :is in +g mode"}, channel.Permanent},
		"standard reply":      {"#room", script{"PRIVMSG": ":srv FAIL PRIVMSG INVALID_UTF8 :Rejected"}, channel.Permanent},
		"no text":             {"#room", script{"PRIVMSG": ":srv 412 juniper :No text to send"}, channel.Permanent},
		"kicked meanwhile":    {"#room", script{"PRIVMSG": ":op!o@h KICK #room juniper\n:srv 404 juniper #room :Cannot send"}, channel.Temporary},
	} {
		virtual(t, name, func(t *testing.T) {
			s := play(t, newSettings("#room"), nil)
			s.change(c.script)
			wantFailure(t, s.send(c.to, "hello"), c.want)
		})
	}
	virtual(t, "other replies are no refusal", func(t *testing.T) {
		s := play(t, newSettings(), script{"PRIVMSG": ":srv 301 juniper ann :Away\n:srv 401 juniper bob :No such nick"})
		wantNoError(t, s.send("ann", "hello"))
	})
	virtual(t, "a late refusal is not blamed on the next message", func(t *testing.T) {
		s := play(t, newSettings(), nil)
		s.remember()
		s.change(script{"PING ": ""})
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		wantFailure(t, s.adapter.Send(ctx, chat.Outbound{To: chat.Address{Chat: "ann"}, Text: "first"}), channel.Uncertain)
		token := strings.TrimPrefix(s.remember("PING")[0], "PING ")
		s.change(basicScript)
		time.AfterFunc(time.Second, func() { s.write(":srv 401 juniper ann :No such nick\n:srv PONG srv " + token) })
		wantNoError(t, s.send("ann", "second"))
	})
}

func TestLabelledAnswers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := play(t, newSettings(), script{
			"CAP LS":         ":srv CAP * LS :batch labeled-response",
			"@label=pincer1": "@label=pincer1 :srv 302 juniper :juniper=+~u@host",
			"@label=pincer2": "@label=pincer2 :srv ACK",
			"@label=pincer3": "@label=pincer3 :srv 401 juniper ann :No such nick",
			"@label=pincer4": "@label=pincer4 :srv BATCH +x labeled-response\n:srv BATCH +y netsplit\n:srv BATCH -y\n" +
				"@batch=x :srv 716 juniper ann :is in +g mode\n@batch=x :srv 717 juniper ann :has been told\n:srv BATCH -x",
			"@label=pincer5": "@label=other :srv ACK",
		})
		wantNoError(t, s.send("ann", "accepted"))
		wantFailure(t, s.send("ann", "refused"), channel.Permanent)
		wantFailure(t, s.send("ann", "refused in a batch"), channel.Permanent)
		elapse(30 * time.Second)
		wantEqual(t, s.remember("PING"), nil)
		wantNoError(t, s.send("ann", "answered without our label"))
		wantEqual(t, len(s.remember("PING")), 1)
	})
}

func TestCheckingANicksHolder(t *testing.T) {
	virtual(t, "once for the lines of one reply", func(t *testing.T) {
		s := play(t, newSettings(), nil)
		s.remember()
		for range 3 {
			wantNoError(t, s.send("Ann!~u@host", "line"))
		}
		wantEqual(t, s.remember("USERHOST"), []string{"USERHOST Ann"})
		s.change(script{"USERHOST ": ":srv 302 juniper :Ann=+~u@elsewhere"})
		elapse(5 * time.Second)
		wantFailure(t, s.send("Ann!~u@host", "line"), channel.Permanent)
	})
	virtual(t, "again after a QUIT", func(t *testing.T) {
		s := play(t, newSettings(), nil)
		wantNoError(t, s.send("ann!~u@host", "line"))
		s.change(script{"USERHOST ": ":srv 302 juniper :"})
		s.say(":ann!~u@host QUIT")
		wantFailure(t, s.send("ann!~u@host", "line"), channel.Permanent)
	})
	virtual(t, "who is an operator, away and newly cloaked", func(t *testing.T) {
		s := play(t, newSettings(), script{"USERHOST ann": ":srv 302 juniper :ann*=-ann@user/ann "})
		s.say(annSays+"hello", ":ann!~u@host CHGHOST ann user/ann")
		wantNoError(t, s.send(s.host.Next().Origin.Chat, "hello"))
	})
}

func TestPlayback(t *testing.T) {
	const old = "@time=2020-05-01T10:00:00.000Z "
	virtual(t, "in batches", func(t *testing.T) {
		s := play(t, newSettings("#room"), nil)
		s.say(
			":srv BATCH +a chathistory #room",
			"@batch=a "+annSays+"old",
			"@batch=a :op!o@h KICK #room juniper",
			"@batch=a :srv BATCH +b draft/multiline #room",
			"@batch=b "+annSays+"old and nested",
			"@batch=a :srv BATCH -b",
			annSays+"live",
			":srv BATCH -a",
			":znc BATCH +z znc.in/playback #room", "@batch=z "+annSays+"old", ":znc BATCH -z",
			":srv BATCH +a netjoin", "@batch=a "+annSays+"live in a batch", ":srv BATCH -a",
		)
		wantEqual(t, s.texts(), []string{"live", "live in a batch"})
		s.wantNotLogged("kicked")
	})
	virtual(t, "by the server's clock, and only while joining", func(t *testing.T) {
		s := play(t, newSettings("#room"), script{
			"CAP END": "@time=2020-05-01T11:00:00.000Z " + welcome,
			"JOIN ":   old + annSays + "old\n@time=2020-05-01T11:00:01.000Z " + annSays + "live",
		})
		s.say(old + annSays + "from a server whose clock is wrong")
		wantEqual(t, s.texts(), []string{"live", "from a server whose clock is wrong"})
	})
}

func TestRedaction(t *testing.T) {
	for name, c := range map[string]struct{ target, lines string }{
		"by the sender":  {"juniper", ":ann!a@h REDACT juniper m1"},
		"by an operator": {"#Room", ":op!o@h REDACT #Room m1 :spam"},
		"by the server":  {"#Room", ":srv REDACT #Room m1"},
		"played back":    {"#Room", ":srv BATCH +h chathistory #Room\n@batch=h :ann!a@h REDACT #Room m1\n:srv BATCH -h"},
	} {
		virtual(t, name, func(t *testing.T) {
			s := play(t, newSettings("#Room"), script{"CAP LS": ":srv CAP * LS :message-tags draft/message-redaction"})
			wantEqual(t, s.remember("CAP")[1], "CAP REQ :message-tags draft/message-redaction")
			s.say("@msgid=m1 :ann!a@h PRIVMSG "+c.target+" :oops", ":ann!a@h REDACT #Room", c.lines)
			original := s.host.Next()
			channeltest.WantDeletion(t, s.host.Next(), original)
		})
	}
}

func TestLinksAreBrokenOnlyWhenPreviewsAreForbidden(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := play(t, newSettings("#room"), nil)
		for _, c := range []struct {
			noPreview  bool
			text, want string
		}{
			{false, "https://example.com", "https://example.com"},
			{true, "https://example.com", "https[:]//example[.]com"},
			{true, strings.Repeat("a.io/", 64), strings.Repeat("a,io/", 64)},
		} {
			wantNoError(t, s.adapter.Send(t.Context(), chat.Outbound{To: chat.Address{Chat: "#room"}, Text: c.text, NoPreview: c.noPreview}))
			wantEqual(t, s.remember("PRIVMSG"), []string{"PRIVMSG #room :" + c.want})
		}
	})
}
