package configedit

import (
	"regexp"
	"slices"
	"strings"

	"pincer/internal/support/json5"
	"pincer/internal/support/secret"
)

// Mask stands in for a secret, as it does in OpenClaw.
const Mask = "__OPENCLAW_REDACTED__"

const secretKeys = `(?i)(token|secrets?|passw(or)?d|passphrase|(api|access|private|secret|signing|encrypt(ion)?|license)[_-]?keys?|credentials?|authorization|cookies?|serviceAccount|headers)$|^(key|env)$`

// wellKnownTokens are the forms that their issuers give credentials, so that scanners can find them.
const wellKnownTokens = `\b((sk|pk|rk)[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|AIza|ya29\.|hf_|gsk_|xai-|pplx-|npm_|pypi-|tvly-|ntn_|lin_api_|whsec_|GOCSPX-)[\w-]{10,}` +
	`|\b(AKIA|ASIA)[A-Z0-9]{16}|\beyJ[\w-]{8,}\.eyJ|\d{6,}:[\w-]{30,}|PRIVATE KEY-----|hooks\.slack\.com/services/|discord(app)?\.com/api/webhooks/`

// holdsCredential judges by the name of the key or of its parent.
func holdsCredential(path json5.Path) bool {
	secretKey := regexp.MustCompile(secretKeys)
	return under(path, "env.vars.*") ||
		slices.ContainsFunc(path[max(len(path)-2, 0):], func(step json5.Step) bool { return secretKey.MatchString(step.Key) })
}

// A masker also judges by the names of keys, since pincer reads only some of the sections that hold secrets.
type masker struct {
	known                 secret.Redactor
	secretKey, secretText *regexp.Regexp
}

// Masked is Get, with Mask in place of each secret. References to secrets are shown as written.
func (d *Draft) Masked(path string) (*json5.Node, error) {
	steps, err := json5.ParsePath(path)
	if err != nil {
		return nil, err
	}
	root, err := d.view(steps)
	if err != nil {
		return nil, err
	}
	m := masker{
		secretKey:  regexp.MustCompile(secretKeys),
		secretText: regexp.MustCompile(wellKnownTokens + `|(?i)://[^/\s]*@|(token|key|secret|password|signature|auth)=[^$]`),
	}
	if cfg, err := d.Load(); err == nil { // a config that does not load can still be looked at
		m.known.Add(cfg.Secrets...)
	}
	for _, member := range root.Members {
		m.mask(member.Value, member.Key != "secrets" && m.secretKey.MatchString(member.Key))
	}
	return descend(root, steps), nil
}

func (m *masker) mask(n *json5.Node, isSecret bool) {
	if isSecretRef(n) || IsReference(n.Text) {
		return
	}
	for i, item := range n.Items {
		afterFlag := i > 0 && strings.HasPrefix(n.Items[i-1].Text, "-") && m.secretKey.MatchString(n.Items[i-1].Text)
		m.mask(item, isSecret || afterFlag)
	}
	for _, member := range n.Members {
		m.mask(member.Value, isSecret || m.secretKey.MatchString(member.Key))
	}
	isText := n.Kind == json5.String || n.Kind == json5.Number
	if isText && n.Text != "" && (isSecret || m.secretText.MatchString(n.Text) || m.known.Redact(n.Text) != n.Text) {
		n.Kind, n.Text = json5.String, Mask
	}
}

func isSecretRef(n *json5.Node) bool {
	return n.Get("source") != nil && n.Get("id") != nil &&
		!slices.ContainsFunc(n.Members, func(m json5.Member) bool { return m.Key != "source" && m.Key != "provider" && m.Key != "id" })
}

// IsReference reports whether a credential's text only names a variable.
func IsReference(text string) bool {
	return strings.Contains(text, "$") && regexp.MustCompile(`^((Bearer )?\$\{[A-Z_][A-Z0-9_]*\}|\$[A-Z_][A-Z0-9_]*)$`).MatchString(text)
}
