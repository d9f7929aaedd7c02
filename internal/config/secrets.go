package config

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"pincer/internal/support/json5"
	"pincer/internal/support/lazy"
	"pincer/internal/support/secret"
)

var variableName = lazy.Regexp(`^[A-Z_][A-Z0-9_]*$`)

// A resolution is remembered, so that a program runs once however many accounts inherit its secret.
type resolution struct {
	text string
	err  error
}

// secretKeys are not checked until a reference leads to them.
type secretKeys struct {
	Providers raw[any] `config:"providers"`
	Defaults  raw[any] `config:"defaults"`
}

var secretsSection = declare[secretKeys]("secrets")

type secretRef struct {
	Source   string `config:"source" oneof:"env file exec store"`
	Provider string `config:"provider"`
	ID       string `config:"id"`
}

type secretProvider struct {
	Source    string            `config:"source"`
	Allowlist []string          `config:"allowlist"`
	Path      string            `config:"path,path"`
	Mode      string            `config:"mode" oneof:"json singleValue"`
	Command   string            `config:"command"`
	Args      []string          `config:"args"`
	PassEnv   []string          `config:"passEnv"`
	Env       map[string]string `config:"env"`
	JSONOnly  bool              `config:"jsonOnly" default:"true"`
	Timeout   time.Duration     `config:"timeoutMs" unit:"1ms" default:"5000"`
}

// secret reads a credential: text, "$NAME", or a reference to a provider.
func (l *loader) secret(n *node) secret.Value {
	ref := secretRef{Source: "env"}
	n.judged = true
	switch {
	case n.peek("private_key") != nil: // a Google service account's key file, written in place
		text, _ := json.Marshal(read[map[string]string](l, n)) // strings always encode
		return l.keep(string(text))
	case n.is(json5.Object):
		l.decode(n, &ref)
	case strings.HasPrefix(n.text, "$") && variableName().MatchString(n.text[1:]):
		ref.ID = n.text[1:]
	default:
		if text, ok := l.text(n); ok {
			return l.keep(text)
		}
		return ""
	}
	found, known := l.resolved[ref]
	if !known {
		found.text, found.err = l.resolve(ref)
		if found.err == nil && strings.TrimSpace(found.text) == "" {
			found.err = errors.New("the secret that this refers to is blank")
		}
		l.resolved[ref] = found
	}
	if found.err != nil {
		l.markUnresolved(n, found.err)
	}
	return l.keep(found.text)
}

// maybeSecret is secret for a key that often holds something harmless, such as a path.
func (l *loader) maybeSecret(n *node) secret.Value {
	if n.is(json5.Object) || strings.HasPrefix(n.text, "$") && variableName().MatchString(n.text[1:]) {
		return l.secret(n)
	}
	text, ok := l.text(n)
	if !ok {
		return ""
	}
	l.keepAll(secret.InVariable(n.key, text))
	return secret.Value(strings.TrimSpace(text))
}

// keep registers a credential for masking.
func (l *loader) keep(text string) secret.Value {
	value := secret.Value(strings.TrimSpace(text))
	if value != "" {
		l.secrets = append(l.secrets, value)
	}
	var keyFile struct {
		Key secret.Value `json:"private_key"`
	}
	if strings.HasPrefix(string(value), "{") && json.Unmarshal([]byte(value), &keyFile) == nil {
		l.keep(string(keyFile.Key))
	}
	return value
}

func (l *loader) resolve(ref secretRef) (string, error) {
	fallback := read[string](l, l.secretKeys.Defaults.get(ref.Source))
	name := cmp.Or(ref.Provider, fallback, "default")
	declared := l.secretKeys.Providers.get(name)
	before := l.unresolved
	provider := read[secretProvider](l, declared)

	switch {
	case !errors.Is(l.unresolved, before):
		return "", l.unresolved
	case ref.Source == "store":
		return "", withRemedy("pincer cannot read OpenClaw's secret store", "use an env, file or exec reference")
	case declared == nil && (ref.Source != "env" || name != "default" && name != fallback):
		return "", withRemedy(fmt.Sprintf("there is no secrets.providers.%s", name), "declare it")
	case provider.Source != "" && provider.Source != ref.Source:
		return "", fmt.Errorf("secrets.providers.%s has source %q, and this reference says %q", name, provider.Source, ref.Source)
	case ref.Source == "file":
		return l.secretFromFile(provider, ref.ID)
	case ref.Source == "exec":
		return l.secretFromCommand(provider, name, ref.ID)
	case !variableName().MatchString(ref.ID): // it may be the secret itself, so it is not repeated
		return "", errors.New("id must be the name of a variable, in capitals")
	case provider.Allowlist != nil && !containsFold(provider.Allowlist, ref.ID):
		return "", fmt.Errorf("%s is not in secrets.providers.%s.allowlist", ref.ID, name)
	case l.getenv(ref.ID) == "":
		return "", l.unset(ref.ID)
	}
	return l.getenv(ref.ID), nil
}

func (l *loader) secretFromFile(provider secretProvider, pointer string) (string, error) {
	data, err := l.readFile(provider.Path)
	if err != nil || provider.Mode == "singleValue" {
		return string(data), err
	}
	value, err := json5.Parse(provider.Path, data)
	if err != nil {
		return "", err
	}
	unescape := strings.NewReplacer("~1", "/", "~0", "~")
	for step := range strings.SplitSeq(strings.TrimPrefix(pointer, "/"), "/") {
		if i, err := strconv.Atoi(step); err == nil && value != nil && i >= 0 && i < len(value.Items) {
			value = value.Items[i]
		} else {
			value = value.Get(unescape.Replace(step))
		}
	}
	if value == nil || value.Kind != json5.String {
		return "", fmt.Errorf("%s has no string at %s", provider.Path, pointer)
	}
	return value.Text, nil
}

// secretFromCommand speaks OpenClaw's exec protocol. The program's output
// never goes into an error, since any of it may be secret.
func (l *loader) secretFromCommand(provider secretProvider, name, id string) (string, error) {
	if !filepath.IsAbs(provider.Command) {
		return "", fmt.Errorf("secrets.providers.%s.command must be an absolute path", name)
	}
	dir := l.Paths.Work
	if l.isWritableDir(dir) {
		dir = filepath.Dir(provider.Command)
	}
	l.notePrograms(dir, provider.Command, provider.Args)
	if l.SkipCommands {
		return "", errors.New("this secret comes from a program, which was not run")
	}
	request, err := json.Marshal(map[string]any{"protocolVersion": 1, "provider": name, "ids": []string{id}})
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(context.Background(), provider.Timeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, provider.Command, provider.Args...)
	if dir != l.Paths.Work {
		cmd.Dir = dir
	}
	cmd.Stdin, cmd.WaitDelay, cmd.Env = bytes.NewReader(request), time.Second, []string{}
	for _, passed := range provider.PassEnv {
		if value := l.getenv(passed); value != "" {
			cmd.Env = append(cmd.Env, passed+"="+value)
		}
	}
	for key, value := range provider.Env {
		cmd.Env = append(cmd.Env, key+"="+value)
	}
	var output cappedBuffer
	cmd.Stdout = &output
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("running secrets.providers.%s: %w", name, cmp.Or(ctx.Err(), err))
	}
	var response struct{ Values map[string]string }
	if json.Unmarshal(output, &response) != nil && !provider.JSONOnly {
		return string(output), nil
	}
	if response.Values[id] == "" {
		return "", fmt.Errorf(`secrets.providers.%s did not print {"protocolVersion":1,"values":{%q:"..."}}`, name, id)
	}
	return response.Values[id], nil
}

// A cappedBuffer stops a program that prints without end.
type cappedBuffer []byte

func (b *cappedBuffer) Write(p []byte) (int, error) {
	if len(*b)+len(p) > maxFileSize {
		return 0, errors.New("it printed too much")
	}
	*b = append(*b, p...)
	return len(p), nil
}
