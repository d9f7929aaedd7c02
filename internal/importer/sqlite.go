package importer

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/klauspost/compress/zstd"

	"pincer/internal/config/foreign"
)

// newestSchema is that of OpenClaw 2026.9.6.
const newestSchema = 23

// A database is an agent's SQLite store. It must stay open while its transcripts are read.
type database struct {
	*foreign.DB
	source
	events string // the query for a transcript's events
	zstd   *zstd.Decoder
}

func openDatabase(s source) (*database, error) {
	// With no concurrency the decoder starts no goroutine, so it needs no closing.
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxEvent))
	if err != nil {
		return nil, err
	}
	db, err := foreign.Open(s.path)
	return &database{DB: db, source: s, zstd: decoder}, err
}

// A newerSchema is the number of a schema that this release does not know.
type newerSchema int

func (n newerSchema) Error() string {
	return fmt.Sprintf("a newer OpenClaw wrote it (schema %d; pincer reads up to %d)", int(n), newestSchema)
}

// sessions returns the sessions, of which a database that holds only auth profiles has none.
func (d *database) sessions() (sessions []*candidate, err error) {
	if version, err := d.Version(); err != nil {
		return nil, err
	} else if version > newestSchema {
		return nil, newerSchema(version)
	}
	transcripts, err := d.transcripts()
	if err != nil {
		return nil, err
	}
	var key, id string
	var text []byte
	err = d.EachIn("session_nodes", []string{"session_key", "current_session_id", "entry_json"}, "", []any{&key, &id, &text}, func() error {
		c := &candidate{name: key}
		_ = json.Unmarshal(text, &c.entry) // without its settings the conversation is still worth having
		c.SessionID = id
		current := d.rowTranscript(id, "")
		for _, t := range transcripts[key] {
			if t.id == id {
				current = t
			} else {
				c.transcripts = append(c.transcripts, t)
			}
		}
		c.transcripts = append(c.transcripts, current)
		sessions = append(sessions, c)
		return nil
	})
	return sessions, err
}

// transcripts lists each key's transcripts, oldest first.
func (d *database) transcripts() (map[string][]transcript, error) {
	d.events = `SELECT event_json, NULL FROM transcript_events WHERE session_id = ? ORDER BY seq`
	compressed, err := d.Has("transcript_events", "event_zstd")
	if compressed {
		d.events = `SELECT event_json, event_zstd FROM transcript_events WHERE session_id = ? ORDER BY seq`
	}
	byKey, cold := map[string][]transcript{}, map[string]transcript{}
	var key, id, name, stamp string
	return byKey, cmp.Or(err,
		d.EachIn("session_transcript_cold_archives", []string{"session_id", "archive_name"}, "", []any{&id, &name}, func() error {
			cold[id] = d.coldTranscript(id, name)
			return nil
		}),
		d.EachIn("session_transcript_archives", []string{"session_id", "session_key", "archive_name"}, "WHERE reason = 'reset' ORDER BY created_at",
			[]any{&id, &key, &name}, func() error {
				byKey[key] = append(byKey[key], d.archivedTranscript(id, name))
				return nil
			}),
		d.EachIn("session_windows", []string{"session_id", "session_key",
			"ifnull((SELECT seq || ' ' || created_at FROM transcript_events e WHERE e.session_id = w.session_id ORDER BY seq DESC LIMIT 1), '')",
		}, "w ORDER BY created_at", []any{&id, &key, &stamp}, func() error {
			t, isCold := cold[id]
			if !isCold {
				t = d.rowTranscript(id, stamp)
			}
			byKey[key] = append(slices.DeleteFunc(byKey[key], func(other transcript) bool { return other.id == id }), t)
			return nil
		}),
	)
}

func (d *database) transcript(id, stamp string, scan func(func([]byte) error) error) transcript {
	return transcript{id: id, name: "transcript " + id + " in " + d.path, stamp: stamp, scan: scan}
}

func (d *database) rowTranscript(id, stamp string) transcript {
	return d.transcript(id, stamp, func(visit func([]byte) error) error {
		var text, frame []byte
		return d.Each(d.events, []any{id}, []any{&text, &frame}, func() (err error) {
			if text == nil {
				if text, err = d.zstd.DecodeAll(frame, nil); err != nil {
					text = nil
				}
			}
			return visit(text)
		})
	})
}

// archivedTranscript is a transcript that a reset has packed into one value.
func (d *database) archivedTranscript(id, name string) transcript {
	return d.transcript(id, name, func(visit func([]byte) error) error {
		var encoding string
		var blob []byte
		return d.Each(`SELECT encoding, archive_blob FROM session_transcript_archives WHERE archive_name = ?`, []any{name}, []any{&encoding, &blob}, func() error {
			if encoding == "zstd" {
				return d.scanCompressed(bytes.NewReader(blob), visit)
			}
			return scanLines(bytes.NewReader(blob), visit)
		})
	})
}

// coldTranscript is an idle session's transcript, whose rows were packed into a value or a file.
func (d *database) coldTranscript(id, name string) transcript {
	path := filepath.Join(d.dir, "cold", filepath.Base(name))
	return d.transcript(id, name+stamp(path), func(visit func([]byte) error) error {
		unwrap := func(line []byte) error {
			var record struct {
				Kind string
				Row  struct {
					Event string `json:"event_json"`
				}
			}
			if json.Unmarshal(line, &record) == nil && record.Kind != "event" {
				return nil
			}
			return visit([]byte(record.Row.Event))
		}
		var blob []byte
		return d.Each(`SELECT archive_blob FROM session_transcript_cold_archives WHERE session_id = ?`, []any{id}, []any{&blob}, func() error {
			if blob != nil {
				return d.scanCompressed(bytes.NewReader(blob), unwrap)
			}
			file, err := openRegular(path)
			if err != nil {
				return err
			}
			defer file.Close()
			return d.scanCompressed(file, unwrap)
		})
	})
}

func (d *database) scanCompressed(r io.Reader, visit func([]byte) error) error {
	if err := d.zstd.Reset(r); err != nil {
		return err
	}
	return scanLines(d.zstd, visit)
}
