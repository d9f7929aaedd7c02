package store

import (
	"database/sql"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"pincer/internal/chat"
)

// snippetMargin is how many characters a snippet shows on each side of a match.
const snippetMargin = 60

// A Hit is a message that Search found.
type Hit struct {
	SessionKey chat.SessionKey `json:"sessionKey"`
	MessageID  int64           `json:"messageId"`
	Role       Role            `json:"role"`
	At         time.Time       `json:"at"`
	Channel    string          `json:"channel,omitempty"`
	Snippet    Snippet         `json:"snippet"`
	// Past is set if a reset has since closed the message's transcript.
	Past bool `json:"past,omitempty"`
}

// A Snippet is a match as it was written, and the words around it, on one line.
type Snippet struct {
	Before string `json:"before"`
	Match  string `json:"match"`
	After  string `json:"after"`
}

func (s Snippet) String() string { return s.Before + s.Match + s.After }

// Search returns up to limit messages that contain a phrase in any letter case,
// newest first. It looks in the text that mask leaves, because masking a snippet
// afterwards would miss a secret that its edge has cut in two.
func (tx *Tx) Search(phrase string, limit int, mask func(string) string) ([]Hit, error) {
	phrase = fold(strings.TrimSpace(phrase))
	if phrase == "" || limit < 1 {
		return nil, nil
	}
	// SQLite folds ASCII only, and its word index cannot split Chinese.
	var hits []Hit
	var transcripts []string
	_, err := collect(tx, func(rows *sql.Rows, _ *struct{}) error {
		var hit Hit
		var transcript, text string
		if err := rows.Scan(&hit.MessageID, &transcript, (*string)(&hit.Role), timeColumn{&hit.At}, &hit.Channel, &text); err != nil {
			return err
		}
		if !strings.Contains(fold(text), phrase) {
			return nil
		}
		text = mask(text)
		if before, _, found := strings.Cut(fold(text), phrase); found {
			hit.Snippet = snippet([]rune(text), utf8.RuneCountInString(before), utf8.RuneCountInString(phrase))
			hits, transcripts = append(hits, hit), append(transcripts, transcript)
		}
		if len(hits) == limit {
			return errEnough
		}
		return nil
	}, `SELECT id, session_id, role, at, channel, text FROM messages WHERE role IN ('user', 'assistant') ORDER BY id DESC`)
	if err != nil || hits == nil {
		return nil, err
	}
	owners, err := tx.transcriptOwners()
	for i, transcript := range transcripts {
		hits[i].SessionKey, hits[i].Past = owners[transcript].key, owners[transcript].past
	}
	return hits, err
}

type transcriptOwner struct {
	key  chat.SessionKey
	past bool
}

func (tx *Tx) transcriptOwners() (map[string]transcriptOwner, error) {
	owners := map[string]transcriptOwner{}
	_, err := collect(tx, func(rows *sql.Rows, owner *transcriptOwner) error {
		var id string
		err := rows.Scan(&id, &owner.key, &owner.past)
		owners[id] = *owner
		return err
	}, `SELECT session_id, key, 1 FROM past_sessions UNION ALL SELECT body ->> 'id', key, 0 FROM sessions`)
	return owners, err
}

// fold maps character for character, so that a position in its result is one in text too.
func fold(text string) string {
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(plainSpace(r))) }, text)
}

func plainSpace(r rune) rune {
	if unicode.IsSpace(r) {
		return ' '
	}
	return r
}

func snippet(text []rune, start, length int) Snippet {
	end := start + length
	from, to := max(start-snippetMargin, 0), min(end+snippetMargin, len(text))
	line := func(runes []rune) string { return strings.Map(plainSpace, string(runes)) }
	s := Snippet{line(text[from:start]), line(text[start:end]), line(text[end:to])}
	if from > 0 {
		s.Before = "…" + s.Before
	}
	if to < len(text) {
		s.After += "…"
	}
	return s
}
