// Package logging builds the structured log, from which credentials are masked.
package logging

import (
	"fmt"
	"io"
	"log/slog"

	"pincer/internal/support/secret"
)

// bodyKey is the attribute under which a message's text is logged.
const bodyKey = "body"

// New returns a logger that writes text or JSON lines to w.
func New(w io.Writer, level slog.Leveler, asJSON bool, redactor *secret.Redactor) *slog.Logger {
	return slog.New(newHandler(w, level, asJSON, redactor, true))
}

func newHandler(w io.Writer, level slog.Leveler, asJSON bool, redactor *secret.Redactor, bodies bool) slog.Handler {
	options := &slog.HandlerOptions{Level: level, ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		if kind := a.Value.Kind(); a.Key == slog.LevelKey || kind != slog.KindString && kind != slog.KindAny {
			return a
		}
		text := fmt.Sprint(a.Value.Any())
		if text == "" || a.Key == bodyKey && !bodies {
			return slog.Attr{}
		}
		return slog.String(a.Key, redactor.Redact(text))
	}}
	if asJSON {
		return slog.NewJSONHandler(w, options)
	}
	return slog.NewTextHandler(w, options)
}

// Options say where a gateway logs.
type Options struct {
	Console io.Writer
	// JSON is for the console. The file is always JSON.
	JSON bool
	File string
	// Verbose logs everything, the text of messages included.
	Verbose  bool
	Redactor *secret.Redactor
}

// A Log is a gateway's logger, which writes to the console and to a file.
type Log struct {
	*slog.Logger
	verbose                 bool
	consoleLevel, fileLevel slog.LevelVar
	file                    rotatingFile
}

// Open returns a Log. The file is opened by the first line that goes there, and
// if that fails the console says so and logging goes on.
func Open(o Options) *Log {
	l := &Log{verbose: o.Verbose}
	console := newHandler(o.Console, &l.consoleLevel, o.JSON, o.Redactor, o.Verbose)
	l.file = rotatingFile{path: o.File, limit: maxFileSize, failed: func(err error) {
		slog.New(console).Warn("the log file cannot be written; check its disk, or set logging.file", "error", err)
	}}
	l.Logger = slog.New(slog.NewMultiHandler(newHandler(&l.file, &l.fileLevel, true, o.Redactor, o.Verbose), console))
	return l
}

// SetLevels says what the console and the file get, unless the log is verbose.
func (l *Log) SetLevels(console, file slog.Level) {
	if l.verbose {
		console, file = slog.LevelDebug, slog.LevelDebug
	}
	l.consoleLevel.Set(console)
	l.fileLevel.Set(file)
}
