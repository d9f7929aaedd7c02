package store

import (
	"cmp"
	"context"
	"database/sql"
	"hash/fnv"
	"strconv"
	"strings"
	"time"

	"pincer/internal/chat"
	"pincer/internal/support/backoff"
	"pincer/internal/support/clip"
	"pincer/internal/support/words"
)

const (
	// A batch ends at indexRows messages or indexBytes of text, which keeps the database for a few milliseconds.
	// Fewer rows are left for later, since a search reads them itself.
	indexRows  = 256
	indexBytes = 128 << 10
	// indexDelay lets a start, or the turn that has completed a batch, finish first. indexPause lies between batches.
	indexDelay = 2 * time.Second
	indexPause = 10 * time.Millisecond
	// maxToken cuts off such words as encoded data.
	maxToken = 64
)

// KeepIndexed brings the search indexes up to date whenever they fall behind, until ctx ends.
func (d *AgentDBs) KeepIndexed(ctx context.Context) {
	d.mu.Lock()
	behind := d.indexSignal()
	d.mu.Unlock()
	for {
		select {
		case <-behind:
		case <-ctx.Done():
			return
		}
		if !backoff.Sleep(ctx, indexDelay) {
			return
		}
		for _, db := range d.All() {
			started := time.Now()
			messages, err := Get(db, (*Tx).unindexed)
			if err = cmp.Or(err, db.Index(ctx)); err != nil {
				d.Log.Warn("the search index is behind, so searches are slower", "error", err)
			} else if messages > readWhole && ctx.Err() == nil {
				d.Log.Info("search index built", "path", db.path, "messages", messages, "took", time.Since(started).Round(time.Millisecond))
			}
		}
	}
}

// indexSignal needs d.mu.
func (d *AgentDBs) indexSignal() chan struct{} {
	if d.behind == nil {
		d.behind = make(chan struct{}, 1)
	}
	return d.behind
}

// wakeIndexer has KeepIndexed look at the database.
func (db *DB) wakeIndexer() {
	select {
	case db.behind <- struct{}{}:
	default:
	}
}

// Index adds batches of messages to an agent's search index, until less than one is left or ctx ends.
func (db *DB) Index(ctx context.Context) error {
	for {
		left, err := Get(db, (*Tx).unindexed)
		if err != nil || left < indexRows {
			return err
		}
		db.indexMu.Lock()
		err = db.Write((*Tx).indexBatch)
		db.indexMu.Unlock()
		if err != nil || !backoff.Sleep(ctx, indexPause) {
			return err
		}
	}
}

// unindexed returns at most how many messages the index lacks.
func (tx *Tx) unindexed() (int, error) {
	return first[int](tx, `SELECT (SELECT ifnull(max(id), 0) FROM messages) - indexed FROM search_progress`)
}

type indexProgress struct {
	listed  sql.NullString
	indexed int64
}

func (tx *Tx) indexProgress() (indexProgress, error) {
	return head(collect(tx, func(rows *sql.Rows, p *indexProgress) error {
		return rows.Scan(&p.listed, &p.indexed)
	}, `SELECT listed, indexed FROM search_progress`))
}

// indexBatch reads and writes in one transaction, so that it cannot bring back the words of a message that has just been erased.
func (tx *Tx) indexBatch() error {
	progress, err := tx.indexProgress()
	if err != nil {
		return err
	} else if progress.listed.Valid {
		return tx.listTranscripts(progress.listed.String)
	}
	type row struct {
		Message
		key chat.SessionKey
	}
	size := 0
	batch, err := collect(tx, func(rows *sql.Rows, r *row) error {
		if size > indexBytes {
			return errEnough
		}
		err := rows.Scan(&r.ID, &r.Text, &r.Prompt, &r.key)
		size += len(r.Text) + len(r.Prompt)
		return err
	}, `SELECT id, iif(role IN ('user', 'assistant'), text, ''), iif(role = 'user', prompt, ''), ifnull(key, '')
		FROM messages LEFT JOIN search_transcripts USING (session_id) WHERE id > ? ORDER BY id LIMIT ?`, progress.indexed, indexRows)
	if err != nil {
		return err
	}
	named := map[chat.SessionKey]bool{}
	for i := range batch {
		r := &batch[i]
		progress.indexed = r.ID
		text, name := r.Searchable(), ""
		if text == "" {
			continue
		}
		if !named[r.key] { // once in each batch, which keeps up with a subject that changes
			named[r.key] = true
			if name, err = first[string](tx, `SELECT concat_ws(' ', key, body ->> 'subject') FROM sessions WHERE key = ?`, r.key); err != nil {
				return err
			}
		}
		if err := tx.exec(`INSERT INTO search_words (rowid, words) VALUES (?, ?)`, r.ID, document(r.key, name, text)); err != nil {
			return err
		}
	}
	return tx.exec(`UPDATE search_progress SET indexed = ?`, progress.indexed)
}

// Searchable is what was written and what the model read with it, such as an attachment or a group's talk.
func (m *Message) Searchable() string {
	if strings.Contains(m.Prompt, m.Text) {
		return m.Prompt
	}
	return m.Text + "\n" + m.Prompt
}

// listTranscripts notes whose the transcripts are, for a batch of the sessions that follow a key.
// Only those from before the index need it.
func (tx *Tx) listTranscripts(after string) error {
	last, err := first[sql.NullString](tx, `SELECT max(key) FROM (SELECT key FROM sessions WHERE key > ? ORDER BY key LIMIT ?)`, after, indexRows)
	if err != nil {
		return err
	}
	return cmp.Or(
		tx.exec(`INSERT OR IGNORE INTO search_transcripts
			SELECT body ->> 'id', key FROM sessions WHERE key > ?1 AND key <= ?2
			UNION ALL SELECT session_id, key FROM past_sessions WHERE key > ?1 AND key <= ?2`, after, last),
		tx.exec(`UPDATE search_progress SET listed = ?`, last),
	)
}

// noteTranscript records whose a new transcript is.
func (tx *Tx) noteTranscript(id string, key chat.SessionKey) error {
	return tx.exec(`INSERT OR REPLACE INTO search_transcripts VALUES (?, ?)`, id, key)
}

// document returns what the index holds of a message. That includes its session,
// so that a search of one chat costs the same however many others there are.
// The words of the session's name are marked, to keep them apart from those that were said.
func document(key chat.SessionKey, name, text string) string {
	var b strings.Builder
	b.Grow(len(text) + 32)
	b.WriteString(sessionToken(key))
	if !key.IsDirect() {
		b.WriteString(" " + notDirectToken)
	}
	for token := range words.Tokens(words.Fold(name)) {
		b.WriteString(" " + clip.Bytes(nameMark+token, maxToken))
	}
	for token := range words.Tokens(words.Fold(text)) {
		b.WriteByte(' ')
		b.WriteString(clip.Bytes(token, maxToken))
	}
	return b.String()
}

// No token of a text holds "§" or "¶".
const (
	notDirectToken = "§§"
	nameMark       = "¶"
)

// sessionToken stands for a session and its threads.
func sessionToken(key chat.SessionKey) string {
	hash := fnv.New64a()
	hash.Write([]byte(key.WithoutThread()))
	return "§" + strconv.FormatUint(hash.Sum64(), 36)
}

// match returns a token in the syntax of FTS5. A token holds no quotes.
func match(token string, isPrefix bool) string {
	quoted := `"` + clip.Bytes(token, maxToken) + `"`
	if isPrefix {
		return quoted + "*"
	}
	return quoted
}

// purgeIndex drops the words of deleted messages, which until then are only marked as gone.
//
// A negative count has FTS5 merge until one segment without such marks is left. A positive one
// would only finish a merge, which may have copied the words before they were deleted.
// Nothing is indexed meanwhile, since each new segment would start the merge again.
func (db *DB) purgeIndex() error {
	const pages = 8
	if kind, _ := KindOf(db.path); kind != AgentDB {
		return nil
	}
	db.indexMu.Lock()
	defer db.indexMu.Unlock()
	if err := db.Write((*Tx).capLevels); err != nil {
		return err
	}
	return db.inBatches(func(tx *Tx) (bool, error) {
		before, beforeErr := tx.totalChanges()
		mergeErr := tx.exec(`INSERT INTO search_words (search_words, rank) VALUES ('merge', ?)`, -pages)
		after, afterErr := tx.totalChanges()
		return after-before >= 2, cmp.Or(beforeErr, mergeErr, afterErr) // as FTS5 documents it
	})
}

// deleteMessages is count for a statement that deletes messages. It keeps FTS5 from merging segments
// meanwhile, which would take hundreds of milliseconds at once, where purgeIndex takes small steps.
func (tx *Tx) deleteMessages(query string, args ...any) (int, error) {
	const set, off, usual = `INSERT INTO search_words (search_words, rank) VALUES ('automerge', ?)`, 0, 4
	offErr := tx.exec(set, off)
	deleted, err := tx.count(query, args...)
	return deleted, cmp.Or(offErr, err, tx.exec(`INSERT INTO search_words (search_words) VALUES ('flush')`), tx.exec(set, usual))
}

// capLevels adds a segment with a row that no message has, and deletes that row. FTS5 limits its levels only when it
// gathers segments from several. A lone one would rise a level at each purge, and beyond 2,000 the index counts as corrupt.
func (tx *Tx) capLevels() error {
	return cmp.Or(
		tx.exec(`INSERT INTO search_words (rowid, words) VALUES (0, ?)`, notDirectToken),
		tx.exec(`INSERT INTO search_words (search_words) VALUES ('flush')`),
		tx.exec(`DELETE FROM search_words WHERE rowid = 0`),
	)
}

// totalChanges counts the rows that the connection has ever changed.
func (tx *Tx) totalChanges() (int, error) { return first[int](tx, `SELECT total_changes()`) }
