package signal

import (
	"fmt"
	"log/slog"
	"net/url"
	"path/filepath"
	"strconv"

	"pincer/internal/channel/wire"
)

// A revision is a message, or an edit of one.
type revision struct {
	chat   string
	sentAt int64
}

func (r revision) key() string { return fmt.Sprintf("%s/%d=", url.QueryEscape(r.chat), r.sentAt) }

// withdrawn is the latest revision of a message that has been deleted.
const withdrawn = -1

// edits remembers, over restarts, which message each recent edit changed. Signal's apps name an edited message by its latest edit.
type edits struct {
	record *wire.IDs
	log    *slog.Logger
}

func openEdits(dir string, log *slog.Logger) (edits, error) {
	record, err := wire.OpenIDs(filepath.Join(dir, "edits"))
	return edits{record, log}, err
}

// add notes that an edit has changed the message with the timestamp first.
func (e edits) add(edit revision, first int64) { e.put(edit.key(), first) }

// original returns the timestamp of the message of which r is a revision.
func (e edits) original(r revision) int64 { return e.get(r.key(), r.sentAt) }

// setLatest notes the newest revision of one of the gateway's own messages.
func (e edits) setLatest(first, latest int64) { e.put(fmt.Sprint(first, ">"), latest) }

func (e edits) latest(first int64) int64 { return e.get(fmt.Sprint(first, ">"), first) }

func (e edits) put(key string, timestamp int64) {
	if err := e.record.Add(key + strconv.FormatInt(timestamp, 10)); err != nil {
		e.log.Warn("an edit is remembered only until a restart", "error", err)
	}
}

func (e edits) get(key string, otherwise int64) int64 {
	if timestamp, err := strconv.ParseInt(e.record.After(key), 10, 64); err == nil {
		return timestamp
	}
	return otherwise
}
