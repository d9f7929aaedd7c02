package irc

import (
	"strings"
	"testing"

	"pincer/internal/support/secret"
)

func settingsWith(change func(*Settings)) *Settings {
	s := Descriptor.NewSettings().(*Settings)
	s.Host, s.Nick = "irc.example", "juniper"
	change(s)
	return s
}

func TestValidate(t *testing.T) {
	const injection = "hunter2\r\nQUIT"
	for _, c := range []struct {
		key    string // empty if the settings are good
		change func(*Settings)
	}{
		{"", func(s *Settings) { s.Host = "2001:db8::1" }},
		{"", func(s *Settings) { s.Rooms = []string{" #a ", "&b key"} }},
		{"", func(s *Settings) { s.NickServ.Service = "NickServ@services.example" }},
		{"host", func(s *Settings) { s.Host = "" }},
		{"host", func(s *Settings) { s.Host = "irc.example:6697" }},
		{"host", func(s *Settings) { s.Host = "ircs://irc.example:6697" }},
		{"port", func(s *Settings) { s.Port = 70000 }},
		{"tlsCaFile", func(s *Settings) { s.CA = "no certificate" }},
		{"nick", func(s *Settings) { s.Nick = "" }},
		{"nick", func(s *Settings) { s.Nick = injection }},
		{"username", func(s *Settings) { s.Username = "two words" }},
		{"username", func(s *Settings) { s.Username = ":x" }},
		{"realname", func(s *Settings) { s.Realname = injection }},
		{"password", func(s *Settings) { s.PasswordFromFile = injection }},
		{"password", func(s *Settings) { s.Password = secret.Value(strings.Repeat("x", 600)) }},
		{"nickserv.password", func(s *Settings) { s.NickServ.Password = injection }},
		{"nickserv.service", func(s *Settings) { s.NickServ.Service = "#room" }},
		{"nickserv.service", func(s *Settings) { s.NickServ.Service = "NickServ@x,#room" }},
		{"sasl.username", func(s *Settings) { s.SASL.Username = "garden" }},
		{"sasl.password", func(s *Settings) { s.SASL.Password = "a\x00b" }},
		{"channels[0]", func(s *Settings) { s.Rooms = []string{"room"} }},
		{"channels[0]", func(s *Settings) { s.Rooms = []string{"#a,#b"} }},
		{"channels[1]", func(s *Settings) { s.Rooms = []string{"#a", "#b " + injection} }},
	} {
		settings := settingsWith(c.change)
		switch err := settings.Validate(); {
		case err == nil && c.key == "":
		case err == nil || !strings.HasPrefix(err.Error(), c.key+" ") || strings.Contains(err.Error(), "hunter2"):
			t.Errorf("Validate(%+v) = %v, want a complaint about %q", settings, err, c.key)
		}
	}
}

func TestDefaults(t *testing.T) {
	secure := settingsWith(func(s *Settings) {
		s.Password, s.PasswordFromFile = "config", "file"
		s.NickServ.Password, s.NickServ.PasswordFromFile = "config", "file"
	}).resolved()
	check(t, "with TLS", secure.address(), "irc.example:6697")
	check(t, "passwords", []secret.Value{secure.Password, secure.NickServ.Password}, []secret.Value{"file", "config"})
	plain := settingsWith(func(s *Settings) { s.TLS = false }).resolved()
	check(t, "without TLS", plain.address(), "irc.example:6667")
}

func TestIdentity(t *testing.T) {
	identity := func(change func(*Settings)) string { return settingsWith(change).Identity() }
	base := identity(func(*Settings) {})
	check(t, "another spelling", identity(func(s *Settings) { s.Nick, s.Port = "Juniper", 6697 }), base)
	check(t, "no host", identity(func(s *Settings) { s.Host = "" }), "")
	check(t, "another nick", identity(func(s *Settings) { s.Nick = "rowan" }) == base, false)
	check(t, "another network of a bouncer", identity(func(s *Settings) { s.Username = "juniper/oftc" }) == base, false)
}
