package config

import (
	"pincer/internal/support/json5"
	"pincer/internal/support/secret"
)

// publicHeaders name the calling program. Masking their values would hide ordinary words.
var publicHeaders = []string{"User-Agent", "HTTP-Referer", "Referer", "X-Title", "Accept", "Content-Type"}

func (l *loader) headers(n *node) map[string]secret.Value {
	headers := map[string]secret.Value{}
	for _, m := range l.object(n).entries() {
		if m.is(json5.String) && containsFold(publicHeaders, m.key) {
			text, _ := l.text(m)
			headers[m.key] = secret.Value(text)
		} else {
			headers[m.key] = l.secret(m)
		}
	}
	return headers
}
