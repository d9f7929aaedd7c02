package irc_test

import (
	"encoding/base64"
	"strings"
	"testing"
	"time"

	"pincer/internal/channel"
	"pincer/internal/channel/irc"
	"pincer/internal/support/secret"
)

const nickPassword = "correct-horse"

func registeredSettings() *irc.Settings {
	settings := newSettings("#room")
	settings.NickServ.Password = nickPassword
	return settings
}

func saslScript(outcome string) script {
	return script{
		"CAP LS":             ":srv CAP * LS * :server-time away-notify\n:srv CAP * LS :sasl=EXTERNAL,PLAIN",
		"AUTHENTICATE PLAIN": "AUTHENTICATE +",
		"AUTHENTICATE ":      outcome,
	}
}

func plain(username, password string) string {
	return base64.StdEncoding.EncodeToString([]byte("\x00" + username + "\x00" + password))
}

func TestRegistration(t *testing.T) {
	virtual(t, "a server without CAP that asks for a PONG", func(t *testing.T) {
		settings := newSettings()
		settings.Username, settings.Realname, settings.Password = "bot", "Juniper Bot", "two words"
		s := play(t, settings, script{"CAP LS": ":srv 421 * CAP :Unknown command", "USER ": "PING :cookie", "PONG cookie": welcome})
		s.host.WaitConnected()
		wantEqual(t, s.remember("PASS", "NICK", "USER"), []string{"PASS :two words", "NICK juniper", "USER bot 0 * :Juniper Bot"})
	})
	virtual(t, "refused capabilities", func(t *testing.T) {
		play(t, newSettings(), script{"CAP LS": ":srv CAP * LS :batch", "CAP REQ ": ":srv CAP * NAK :$"}).host.WaitConnected()
	})
	virtual(t, "bot mode", func(t *testing.T) {
		s := play(t, newSettings(), script{"CAP END": welcome + "\n:srv 005 juniper BOT=B :are supported"})
		wantEqual(t, s.remember("MODE"), []string{"MODE juniper +B"})
	})
	virtual(t, "wrong password", func(t *testing.T) {
		s := play(t, newSettings(), script{"CAP END": ":srv 464 * :Password incorrect"})
		wantRemedy(t, s.run.Wait(), channel.Unauthorized, "channels.irc.password")
	})
	virtual(t, "throttled", func(t *testing.T) {
		err := play(t, newSettings(), script{"CAP LS": "ERROR :Reconnecting too fast"}).run.Wait()
		wantFailure(t, err, channel.Temporary)
		wantEqual(t, err.Error(), "the server closed the connection: Reconnecting too fast")
	})
	virtual(t, "no welcome", func(t *testing.T) {
		s := play(t, newSettings(), script{"CAP END": ""})
		wantFailure(t, s.run.Wait(), channel.Temporary)
		wantEqual(t, s.host.WasConnected(), false)
	})
	virtual(t, "a server that shortens nicks", func(t *testing.T) {
		settings := newSettings()
		settings.Nick = "juniper-the-bot"
		s := play(t, settings, script{"NICK juniper-the-bot": ":srv 433 * juniper-th :In use", "CAP END": ""})
		wantEqual(t, s.remember("NICK"), []string{"NICK juniper-the-bot", "NICK juniper-t_"})
	})
	virtual(t, "every nick taken", func(t *testing.T) {
		s := play(t, newSettings(), script{"NICK ": ":srv 433 * $ :In use", "CAP END": ""})
		wantFailure(t, s.run.Wait(), channel.Temporary)
		wantEqual(t, len(s.remember("NICK")), 31)
	})
}

func TestSASL(t *testing.T) {
	const success = ":srv 903 juniper :SASL authentication successful"
	virtual(t, "with the NickServ password", func(t *testing.T) {
		s := play(t, registeredSettings(), saslScript(success))
		wantEqual(t, s.remember("CAP", "AUTHENTICATE", "PRIVMSG", "JOIN"), []string{
			"CAP LS 302", "CAP REQ :server-time sasl",
			"AUTHENTICATE PLAIN", "AUTHENTICATE " + plain("juniper", nickPassword),
			"CAP END", "JOIN #room",
		})
	})
	virtual(t, "with a long login of its own", func(t *testing.T) {
		settings, password := registeredSettings(), strings.Repeat("p", 350)
		settings.SASL = irc.SASL{Username: "garden", Password: secret.Value(password)}
		encoded := plain("garden", password)
		wantEqual(t, play(t, settings, saslScript("")).remember("AUTHENTICATE"),
			[]string{"AUTHENTICATE PLAIN", "AUTHENTICATE " + encoded[:400], "AUTHENTICATE " + encoded[400:]})
	})
	virtual(t, "refused", func(t *testing.T) {
		s := play(t, registeredSettings(), saslScript(":srv 904 juniper :SASL authentication failed"))
		wantRemedy(t, s.run.Wait(), channel.Unauthorized, "nickserv.password")
		wantEqual(t, s.host.WasConnected(), false)
	})
	virtual(t, "without PLAIN after all", func(t *testing.T) {
		s := play(t, registeredSettings(), script{
			"CAP LS":             ":srv CAP * LS :sasl",
			"AUTHENTICATE PLAIN": ":srv 908 juniper EXTERNAL :are available\n:srv 904 juniper :failed",
		})
		wantEqual(t, s.remember("PRIVMSG"), []string{"PRIVMSG NickServ :IDENTIFY " + nickPassword})
	})
	virtual(t, "required but not offered", func(t *testing.T) {
		settings := newSettings("#room")
		settings.SASL.Password = nickPassword
		s := play(t, settings, script{"CAP LS": ":srv CAP * LS :sasl=EXTERNAL"})
		wantRemedy(t, s.run.Wait(), channel.Temporary, "channels.irc.sasl")
		wantEqual(t, s.remember("AUTHENTICATE", "PRIVMSG", "JOIN"), nil)
	})
	virtual(t, "switched off with NickServ", func(t *testing.T) {
		settings := registeredSettings()
		settings.NickServ.Enabled = false
		wantEqual(t, play(t, settings, saslScript(success)).remember("AUTHENTICATE", "PRIVMSG", "JOIN"), []string{"JOIN #room"})
	})
}

func TestNickServ(t *testing.T) {
	const notice = ":NickServ!s@services NOTICE juniper :"
	for name, confirmation := range map[string]string{
		"confirmed by numeric": ":srv 900 juniper juniper!~u@host juniper :You are now logged in",
		"confirmed by mode":    ":NickServ MODE juniper :+r",
	} {
		virtual(t, name, func(t *testing.T) {
			s := play(t, registeredSettings(), nil)
			s.say(notice+"This nickname is registered.", ":juniper MODE juniper :+i-r")
			wantEqual(t, s.remember("PRIVMSG", "JOIN"), []string{"PRIVMSG NickServ :IDENTIFY " + nickPassword})
			wantEqual(t, s.host.WasConnected(), false)
			s.say(confirmation)
			wantEqual(t, s.remember("JOIN"), []string{"JOIN #room"})
			wantEqual(t, s.host.WasConnected(), true)
		})
	}
	virtual(t, "under another nick", func(t *testing.T) {
		s := play(t, registeredSettings(), script{"CAP END": ":srv 001 juniper_ :Welcome"})
		wantEqual(t, s.remember("PRIVMSG"), []string{"PRIVMSG NickServ :IDENTIFY juniper " + nickPassword})
	})
	virtual(t, "refused", func(t *testing.T) {
		s := play(t, registeredSettings(), script{"PRIVMSG NickServ :": notice + "Invalid password in $"})
		s.host.WaitConnected()
		s.wantLogged("nickserv.password", "Invalid password")
		s.wantNotLogged(nickPassword)
	})
	virtual(t, "absent", func(t *testing.T) {
		s := play(t, registeredSettings(), script{"PRIVMSG NickServ": ":srv 401 juniper NickServ :No such nick"})
		wantEqual(t, s.host.WasConnected(), true)
		s.wantLogged("NickServ is absent")
	})
}

func TestOwnNick(t *testing.T) {
	virtual(t, "is taken back once it is free", func(t *testing.T) {
		s := play(t, newSettings(), script{"CAP END": ":srv 001 juniper_ :Welcome"})
		s.change(script{"NICK ": ":srv 433 juniper_ $ :In use"})
		elapse(time.Hour)
		wantEqual(t, s.host.WaitConnected().Handles, []string{"juniper_"})
		s.change(script{"NICK ": ":juniper_!~u@host NICK $"})
		elapse(time.Hour)
		wantEqual(t, s.host.WaitConnected().Handles, []string{"juniper"})
	})
	virtual(t, "is followed when the server changes it", func(t *testing.T) {
		s := play(t, newSettings(), nil)
		busy := s.host.HoldNext()
		s.say(":ann!a@h PRIVMSG #room :first")
		s.say(":ann!a@h PRIVMSG #room :juniper: old", ":juniper!~u@host NICK Guest7", ":ann!a@h PRIVMSG #room :guest7: new")
		busy.Accept()
		s.host.Next()
		for range 2 {
			wantEqual(t, s.host.Next().Mentions, []string{"guest7!~u@host"})
		}
		wantEqual(t, s.host.WaitConnected().ID, "guest7!~u@host")
		s.remember()
		elapse(time.Hour)
		wantEqual(t, s.remember("NICK"), nil)
	})
}
