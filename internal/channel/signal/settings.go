package signal

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"strconv"
	"strings"

	"pincer/internal/channel"
	"pincer/internal/channel/wire"
)

// Settings are the keys of one number.
type Settings struct {
	Account     string `config:"account"`
	AccountUUID string `config:"accountUuid"`
	// AutoStart is the older way to choose Transport.Kind.
	AutoStart         *bool     `config:"autoStart"`
	IgnoreAttachments bool      `config:"ignoreAttachments"`
	Transport         Transport `config:"transport"`
}

// Transport says where the daemon is, or how to start it.
type Transport struct {
	Kind             string `config:"kind" oneof:"managed-native external-native container"`
	URL              string `config:"url"`
	CLIPath          string `config:"cliPath"`
	ConfigPath       string `config:"configPath,path"`
	HTTPHost         string `config:"httpHost"`
	HTTPPort         int    `config:"httpPort"`
	StartupTimeoutMs int    `config:"startupTimeoutMs"`
	// SocketPath is read to refuse it: whoever set it wants no HTTP port opened.
	SocketPath string `config:"socketPath"`
}

func defaultSettings() *Settings {
	return &Settings{Transport: Transport{CLIPath: "signal-cli", HTTPHost: "127.0.0.1", StartupTimeoutMs: 30_000}}
}

// Validate implements channel.Settings.
func (s *Settings) Validate() error {
	t := &s.Transport
	u, err := url.Parse(s.url())
	switch {
	case s.Identity() == "":
		return errors.New("account must be the number that signal-cli is registered or linked to, such as +15555550100")
	case s.AccountUUID != "" && s.accountUUID() == "":
		return errors.New("accountUuid must be a UUID")
	case t.Kind == "container":
		return errors.New(`transport.kind "container" is not supported: run "signal-cli daemon --http" there, and use "external-native"`)
	case t.SocketPath != "":
		return errors.New("transport.socketPath is not supported: remove it to let signal-cli listen on a loopback port")
	case t.HTTPPort > 65535:
		return errors.New("transport.httpPort must be from 1 to 65535")
	case t.HTTPHost == "":
		return errors.New("transport.httpHost must be an address such as 127.0.0.1")
	case t.StartupTimeoutMs < 1000:
		return errors.New("transport.startupTimeoutMs must be 1000 or more")
	case err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" || u.RawQuery != "":
		return errors.New("transport.url must be an http or https URL with no query, such as http://127.0.0.1:8080")
	}
	return nil
}

// Identity implements channel.Settings.
func (s *Settings) Identity() string {
	number, _ := channel.Phone(s.Account)
	return number
}

// Open implements channel.Settings.
func (s *Settings) Open(account channel.Account) (channel.Adapter, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	sent, err := wire.OpenSentIDs(account.Dir)
	if err != nil {
		return nil, err
	}
	return newAdapter(*s, account, sent), nil
}

func (s *Settings) accountUUID() string {
	return uuidID(recipient(strings.TrimSpace(s.AccountUUID)))
}

// managed reports whether the gateway starts the daemon.
func (s *Settings) managed() bool {
	switch {
	case s.Transport.Kind != "":
		return s.Transport.Kind == "managed-native"
	case s.AutoStart != nil:
		return *s.AutoStart
	}
	return s.Transport.URL == ""
}

func (s *Settings) url() string {
	t := &s.Transport
	root := strings.TrimRight(strings.TrimSpace(t.URL), "/")
	root = cmp.Or(root, net.JoinHostPort(t.HTTPHost, strconv.Itoa(cmp.Or(t.HTTPPort, 8080))))
	if !strings.Contains(root, "://") {
		return "http://" + root
	}
	return root
}
