package config

import (
	"cmp"
	"net/url"
	"strings"
	"time"

	"pincer/internal/support/json5"
	"pincer/internal/support/secret"
)

const defaultPort = 18789

// Server is the gateway's port, and who may use it.
type Server struct {
	Port int
	// Bind is loopback, lan, tailnet or custom, which means BindHost.
	Bind, BindHost string
	// LocalOnly overrules Bind, since the port lacks a protection that was asked for.
	LocalOnly bool
	// URL is where this machine reaches the port. It is set once that is open.
	URL string

	// UsePassword says which of Token and Password is in force. Either may be empty.
	UsePassword     bool
	Token, Password secret.Value
	LoginLimit      LoginLimit

	// Origins are the other sites that may call, as scheme://host[:port] or "*".
	Origins               []string
	Page, ChatCompletions bool
}

// A LoginLimit shuts an address out for Lockout after so many wrong Attempts within Window.
type LoginLimit struct {
	Attempts        int
	Window, Lockout time.Duration
}

// Secret returns the credential in force.
func (s *Server) Secret() secret.Value {
	if s.UsePassword {
		return s.Password
	}
	return s.Token
}

var bindSpellings = map[string]string{"auto": "loopback", "localhost": "loopback", "127.0.0.1": "loopback", "::1": "loopback", "0.0.0.0": "lan", "::": "lan"}

func (l *loader) server(block *node) (s Server, reload bool) {
	block = l.object(block)
	var reloadMode string
	l.decodeChoice(l.object(block.get("reload")).get("mode"), &reloadMode, "hybrid hot restart off")

	s = Server{Port: defaultPort, Bind: "loopback", Page: true}
	l.serverAddress(block, &s)
	l.serverAuth(l.object(block.get("auth")), &s)
	l.decode(block.at("http", "endpoints", "chatCompletions", "enabled"), &s.ChatCompletions)

	page := l.object(block.get("controlUi"))
	l.decode(page.get("enabled"), &s.Page)
	if origins := page.get("allowedOrigins"); origins != nil {
		for _, item := range asList(origins) {
			var origin string
			l.decode(item, &origin)
			origin = strings.ToLower(strings.TrimRight(strings.TrimSpace(origin), "/"))
			if u, err := url.Parse(origin); origin == "*" || err == nil && u.Host != "" && u.Path == "" {
				s.Origins = append(s.Origins, origin)
			} else {
				l.warn(item, `this allows nothing; write an origin, such as "https://chat.example.com"`)
			}
		}
	}
	if l.closes(cmp.Or(page.slip("enabled"), block.slip("controlUi")), "the page is not served") {
		s.Page = false
	}
	return s, reloadMode != "off"
}

func (l *loader) serverAddress(block *node, s *Server) {
	port := block.get("port")
	if name := "OPENCLAW_GATEWAY_PORT"; l.getenv(name) != "" {
		port = &node{kind: json5.String, text: "${" + name + "}", path: name}
	}
	if l.decode(port, &s.Port); s.Port < 1 || s.Port > 65535 {
		l.fail(port, "must be a port number, from 1 to 65535")
	}

	bind := block.get("bind")
	l.decodeChoice(bind, &s.Bind, "loopback lan tailnet custom auto localhost 127.0.0.1 ::1 0.0.0.0 ::")
	s.Bind = cmp.Or(bindSpellings[s.Bind], s.Bind)
	if l.decode(block.get("customBindHost"), &s.BindHost); s.Bind == "custom" && s.BindHost == "" {
		l.fail(bind, "needs gateway.customBindHost, the address to listen on")
	}
	tls := block.at("tls", "enabled")
	if l.decode(tls, &s.LocalOnly); s.LocalOnly {
		l.warn(tls, "pincer serves no TLS, so it listens on loopback only; put a proxy with TLS in front of it")
	}
}

func (l *loader) serverAuth(auth *node, s *Server) {
	read := func(key, variable string) (value secret.Value) {
		if l.decode(auth.get(key), &value); value == "" {
			value = l.keep(l.getenv(variable))
		}
		return value
	}
	s.Token, s.Password = read("token", "OPENCLAW_GATEWAY_TOKEN"), read("password", "OPENCLAW_GATEWAY_PASSWORD")

	var mode string
	l.decodeChoice(auth.get("mode"), &mode, "token password trusted-proxy none")
	s.UsePassword = s.Password != "" && (mode == "password" || mode == "" && s.Token == "")
	if mode == "password" && !s.UsePassword {
		l.warn(auth.get("mode"), `there is no password, so a token is required instead; "pincer dashboard" shows it`)
	} else if mode == "none" || mode == "trusted-proxy" {
		l.warn(auth.get("mode"), `pincer has no mode %q, and requires a token instead; "pincer dashboard" shows it`, mode)
	}

	limit := l.object(auth.get("rateLimit"))
	attempts, window, lockout := 10, 60_000, 300_000
	l.decodePositive(limit.get("maxAttempts"), &attempts)
	l.decodePositive(limit.get("windowMs"), &window)
	l.decodePositive(limit.get("lockoutMs"), &lockout)
	s.LoginLimit = LoginLimit{attempts, time.Duration(window) * time.Millisecond, time.Duration(lockout) * time.Millisecond}
}
