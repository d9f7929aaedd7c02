package config

import (
	"cmp"
	"net/url"
	"strings"
	"time"

	"pincer/internal/support/secret"
)

// Server is the gateway's port, and who may use it.
type Server struct {
	Port int
	// Bind is loopback, lan, tailnet or custom, which means BindHost.
	Bind     string
	BindHost string `config:"customBindHost"`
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
	Attempts int           `config:"maxAttempts,positive" default:"10"`
	Window   time.Duration `config:"windowMs,positive" unit:"1ms" default:"60000"`
	Lockout  time.Duration `config:"lockoutMs,positive" unit:"1ms" default:"300000"`
}

// Secret returns the credential in force.
func (s *Server) Secret() secret.Value {
	if s.UsePassword {
		return s.Password
	}
	return s.Token
}

var bindSpellings = map[string]string{"auto": "loopback", "localhost": "loopback", "127.0.0.1": "loopback", "::1": "loopback", "0.0.0.0": "lan", "::": "lan"}

type serverKeys struct {
	Server
	Port   raw[int]    `config:"port" default:"18789"`
	Bind   raw[string] `config:"bind" default:"loopback" oneof:"loopback lan tailnet custom auto localhost 127.0.0.1 ::1 0.0.0.0 ::"`
	Auth   authKeys    `config:"auth"`
	Reload struct {
		Mode string `config:"mode" oneof:"hybrid hot restart off"`
	} `config:"reload"`
	Page struct {
		Enabled bool          `config:"enabled" default:"true" guards:"page"`
		Origins []raw[string] `config:"allowedOrigins,trim"`
	} `config:"controlUi" guards:"page"`
}

type authKeys struct {
	Mode     raw[string]  `config:"mode" oneof:"token password trusted-proxy none"`
	Token    secret.Value `config:"token"`
	Password secret.Value `config:"password"`
	Limit    LoginLimit   `config:"rateLimit"`
}

var (
	serverSection          = declare[serverKeys]("gateway")
	tlsSection             = declare[bool]("gateway.tls?.enabled")
	chatCompletionsSection = declare[bool]("gateway.http?.endpoints?.chatCompletions?.enabled")
)

func (l *loader) server() (s Server, reload bool) {
	keys := serverSection.read(l)
	s = keys.Server
	l.serverAddress(keys, &s)
	l.serverAuth(keys.Auth, &s)
	s.ChatCompletions = chatCompletionsSection.read(l)
	for _, item := range keys.Page.Origins {
		origin := strings.ToLower(strings.TrimRight(item.value(l), "/"))
		if u, err := url.Parse(origin); origin == "*" || err == nil && u.Host != "" && u.Path == "" {
			s.Origins = append(s.Origins, origin)
		} else {
			l.warn(item.node, "this allows nothing").advise(`write an origin, such as "https://chat.example.com"`)
		}
	}
	miss := keysOf[serverKeys]().nearMiss(serverSection.node(l), "page")
	s.Page = !l.closes(miss, "the page is not served") && keys.Page.Enabled
	return s, keys.Reload.Mode != "off"
}

func (l *loader) serverAddress(keys serverKeys, s *Server) {
	keys.Port.node = cmp.Or(l.variableNode("OPENCLAW_GATEWAY_PORT"), keys.Port.node)
	s.Port, s.Bind, s.LocalOnly = keys.Port.value(l), keys.Bind.value(l), tlsSection.read(l)
	s.Bind = cmp.Or(bindSpellings[s.Bind], s.Bind)
	if s.Port < 1 || s.Port > 65535 {
		l.fail(keys.Port.node, "must be a port number, from 1 to 65535")
	}
	if s.Bind == "custom" && s.BindHost == "" {
		l.fail(keys.Bind.node, "needs gateway.customBindHost, the address to listen on")
	}
	if s.LocalOnly {
		l.warn(tlsSection.node(l), "pincer serves no TLS, so it listens on loopback only").advise("put a proxy with TLS in front of it")
	}
}

func (l *loader) serverAuth(keys authKeys, s *Server) {
	s.Token, s.Password, s.LoginLimit = keys.Token, keys.Password, keys.Limit
	if s.Token == "" {
		s.Token = l.keep(l.getenv("OPENCLAW_GATEWAY_TOKEN"))
	}
	if s.Password == "" {
		s.Password = l.keep(l.getenv("OPENCLAW_GATEWAY_PASSWORD"))
	}
	mode := keys.Mode.value(l)
	s.UsePassword = s.Password != "" && (mode == "password" || mode == "" && s.Token == "")
	if mode == "password" && !s.UsePassword {
		l.warn(keys.Mode.node, "there is no password, so a token is required instead").advise(`"pincer dashboard" shows it`)
	} else if mode == "none" || mode == "trusted-proxy" {
		l.warn(keys.Mode.node, "pincer has no mode %q, and requires a token instead", mode).advise(`"pincer dashboard" shows it`)
	}
}
