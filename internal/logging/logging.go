// Package logging builds the structured log, from which credentials are masked.
package logging

import (
	"fmt"
	"io"
	"log/slog"

	"pincer/internal/secret"
)

// New returns a logger that writes text or JSON lines to w.
func New(w io.Writer, level slog.Leveler, asJSON bool, redactor *secret.Redactor) *slog.Logger {
	options := &slog.HandlerOptions{Level: level, ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		if kind := a.Value.Kind(); a.Key == slog.LevelKey || kind != slog.KindString && kind != slog.KindAny {
			return a
		}
		text := fmt.Sprint(a.Value.Any())
		if text == "" {
			return slog.Attr{}
		}
		return slog.String(a.Key, redactor.Redact(text))
	}}
	if asJSON {
		return slog.New(slog.NewJSONHandler(w, options))
	}
	return slog.New(slog.NewTextHandler(w, options))
}
