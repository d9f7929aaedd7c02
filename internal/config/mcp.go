package config

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"pincer/internal/support/secret"
)

// MCP lists the MCP servers.
type MCP struct {
	// Servers are those that are enabled and usable, sorted by name.
	Servers []*MCPServer
}

// The MCP transports.
const (
	MCPStdio      = "stdio"
	MCPSSE        = "sse"
	MCPStreamable = "streamable-http"
)

// An MCPServer says how to reach one server, and which of its tools to offer.
type MCPServer struct {
	// Name is the server's key, made fit to start a tool's name. It holds no "__".
	Name      string
	Transport string `config:"transport" oneof:"stdio sse streamable-http http"`

	Command string                  `config:"command"`
	Args    []string                `config:"args"`
	Env     map[string]secret.Value `config:"env,mixed"`
	Dir     string                  `config:"cwd,path"`

	// URL is secret because hosted servers often have a token in it.
	URL     secret.Value            `config:"url,mixed"`
	Headers map[string]secret.Value `config:"headers"`

	Filter struct {
		Include []string `config:"include"`
		Exclude []string `config:"exclude"`
	} `config:"toolFilter" guards:"use"`

	ConnectTimeout time.Duration
	CallTimeout    time.Duration
}

const maxMCPServerName = 30

type mcpKeys struct {
	enabledKey
	MCPServer
	Type           string  `config:"type" oneof:"stdio sse streamable-http http"`
	OtherDir       string  `config:"workingDirectory,path"`
	ConnectMs      float64 `config:"connectionTimeoutMs"`
	ConnectSeconds float64 `config:"connectTimeout"`
	CallMs         float64 `config:"requestTimeoutMs"`
	CallSeconds    float64 `config:"timeout"`
}

var mcpSection = declare[map[string]mcpKeys]("mcp.servers")

func (l *loader) mcp() MCP {
	var servers []*MCPServer
	taken := ToolNames{}
	for _, n := range l.object(mcpSection.node(l)).entries() {
		// A server that is off still takes its name, so that no other's changes.
		name := taken.Claim(mcpPrefix(n.key), maxMCPServerName)
		server := l.mcpServer(l.object(n))
		if server == nil {
			continue
		}
		server.Name = name
		if name != n.key {
			l.warn(n, "this server's tools are named %s__<tool>", name).
				advise("use that spelling in tools.allow and tools.deny, or rename the server")
		}
		servers = append(servers, server)
	}
	slices.SortFunc(servers, func(a, b *MCPServer) int { return cmp.Compare(a.Name, b.Name) })
	return MCP{servers}
}

// mcpPrefix turns a server's key into the start of its tools' names. It holds no "__",
// which separates server from tool, and starts with a letter, as some models require.
func mcpPrefix(key string) string {
	if key == "" || key[0]|0x20 < 'a' || key[0]|0x20 > 'z' {
		key = "mcp-" + key
	}
	return strings.TrimRight(strings.ReplaceAll(key[:min(len(key), maxMCPServerName)], "__", "--"), "_")
}

func (l *loader) mcpServer(n *node) *MCPServer {
	if n == nil || !read[enabledKey](l, n).Enabled {
		n.ignore()
		return nil
	}
	l.unresolved = nil
	keys := read[mcpKeys](l, n)
	s := &keys.MCPServer
	s.Dir = cmp.Or(s.Dir, keys.OtherDir)
	s.ConnectTimeout = mcpTimeout(keys.ConnectMs, keys.ConnectSeconds, 30)
	s.CallTimeout = mcpTimeout(keys.CallMs, keys.CallSeconds, 60)
	s.Transport = cmp.Or(s.Transport, keys.Type, MCPSSE)
	switch {
	case s.Command != "":
		s.Transport = MCPStdio
	case s.Transport == "http":
		s.Transport = MCPStreamable
	}
	for _, value := range s.Headers {
		if _, token, ok := strings.Cut(string(value), "Bearer "); ok {
			l.keep(token)
		}
	}

	switch {
	case l.unresolved != nil:
		l.warn(n, "this server is off until all of its variables and secrets have values")
	case s.Command == "" && (s.Transport == MCPStdio || hostOf(string(s.URL)) == ""):
		l.warn(n, "this server is off: give it a command, or a url that starts with http:// or https://")
	case n.peek("auth") != nil || n.peek("clientCert") != nil:
		l.warn(n, "this server is off: pincer has no OAuth login or client certificates").advise("send a token in headers instead")
	case keysOf[mcpKeys]().nearMiss(n, "use") != nil || n.get("toolFilter").firstUnread() != nil:
		l.warn(n, "this server is off: a key that seems meant to restrict it is not understood").
			advise("use enabled, toolFilter.include or toolFilter.exclude")
	case s.Command != "" && l.isWritableDir(cmp.Or(s.Dir, l.Paths.Work)):
		l.warn(n, "this server is off: it would start in %s, where an agent can write code for it to load", cmp.Or(s.Dir, l.Paths.Work)).
			advise("set its cwd to a directory outside every workspace")
	default:
		l.notePrograms(cmp.Or(s.Dir, l.Paths.Work), s.Command, s.Args)
		return s
	}
	return nil
}

func mcpTimeout(milliseconds, seconds, defaultSeconds float64) time.Duration {
	milliseconds = cmp.Or(max(milliseconds, 0), 1000*max(seconds, 0), 1000*defaultSeconds)
	return time.Duration(min(milliseconds, maxInt) * float64(time.Millisecond))
}

// ToolNames is a set of names that every model accepts. They differ in more
// than letter case, which tool policy ignores.
type ToolNames map[string]bool

// Claim adds and returns the free, valid name of at most limit bytes that is nearest to wish.
func (taken ToolNames) Claim(wish string, limit int) string {
	valid := strings.Map(func(r rune) rune {
		if r == '_' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '-'
	}, wish)
	for i, suffix := 2, ""; ; i, suffix = i+1, "-"+strconv.Itoa(i) {
		name := valid[:min(len(valid), limit-len(suffix))] + suffix
		if folded := strings.ToLower(name); !taken[folded] {
			taken[folded] = true
			return name
		}
	}
}
