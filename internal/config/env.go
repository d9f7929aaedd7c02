package config

import (
	"fmt"
	"path/filepath"
	"strings"

	"pincer/internal/support/json5"
	"pincer/internal/support/lazy"
)

var variable = lazy.Regexp(`\$?\$\{[A-Z_][A-Z0-9_]*\}`)

// A .env in the working directory may belong to any project, so it cannot
// choose the keys or the servers that the gateway uses.
var untrustedVariable = lazy.Regexp(`^OPENCLAW_|_API_KEYS?(_\d+)?$|_BASE_URL$|_API_HOST$|^IRC_(HOST|PORT|TLS)$`)

// The value of such a variable is masked, whichever key it is used under.
var secretVariable = lazy.Regexp(`(^|_)(API_KEY|TOKEN|SECRET|PASSWORD)$`)

// loadEnv gathers variables from ./.env, the state's .env and the config's
// env block. The first to set a name wins, and the process wins over all.
func (l *loader) loadEnv(block *node) {
	l.env = map[string]string{}
	if l.Paths.Work != l.Paths.State {
		for name, value := range l.readDotEnv(l.Paths.Work) {
			if !untrustedVariable().MatchString(name) {
				l.setDefault(name, value)
			}
		}
	}
	for name, value := range l.readDotEnv(l.Paths.State) {
		l.setDefault(name, value)
	}
	for _, vars := range []*node{l.object(block), l.object(block.get("vars"))} {
		for _, m := range vars.fields() {
			if m.is(json5.Object) {
				continue
			}
			if m.read = true; m.is(json5.Null) {
				continue
			}
			if value, ok := l.text(m); ok {
				l.setDefault(m.key, value)
			}
		}
	}
}

func (l *loader) setDefault(name, value string) {
	if l.env[name] == "" && strings.TrimSpace(value) != "" {
		l.env[name] = value
	}
}

// getenv treats a blank variable as unset.
func (l *loader) getenv(name string) string {
	if value, _ := l.LookupEnv(name); strings.TrimSpace(value) != "" {
		return value
	}
	return l.env[name]
}

// expand replaces each ${NAME} in a string. If one is unset it stays as
// written, so that it matches nothing, and ok is false.
func (l *loader) expand(n *node) (text string, ok bool) {
	if !strings.Contains(n.text, "${") {
		return n.text, true
	}
	ok = true
	text = variable().ReplaceAllStringFunc(n.text, func(ref string) string {
		if strings.HasPrefix(ref, "$$") {
			return ref[1:]
		}
		name := ref[2 : len(ref)-1]
		if value := l.getenv(name); value != "" {
			if secretVariable().MatchString(name) {
				l.keep(value)
			}
			return value
		}
		ok = false
		l.spoil(n, l.unset(name))
		return ref
	})
	return text, ok
}

func (l *loader) unset(name string) error {
	return fmt.Errorf("%s is not set; export it or put it in %s", name, filepath.Join(l.Paths.State, ".env"))
}

// spoil notes that n has no usable value. That disables the account or
// provider being read, and nothing else.
func (l *loader) spoil(n *node, cause error) {
	l.warn(n, "%v", cause)
	l.unresolved = fmt.Sprintf("%s: %v", n.path, cause)
}

// Getenv returns a lookup of the variables that a config can use, less those that it sets itself.
func (s Source) Getenv() func(name string) string {
	l := s.newLoader()
	l.loadEnv(nil)
	return l.getenv
}
