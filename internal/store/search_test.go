package store

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestSearchFindsPhrasesInAnyCaseAndScript(t *testing.T) {
	db, path := openAgent(t)
	now := time.Now()
	must(t, db.Write(func(tx *Tx) error {
		home, club := &Session{Key: "home"}, &Session{Key: "club"}
		must(t, tx.SaveSession(home, now))
		must(t, tx.SaveSession(club, now))
		must(t, tx.Append(home, Message{Role: User, Text: "İİİ ZAŻÓŁĆ\ngęślą"}))
		must(t, tx.ResetSession(home, now))
		must(t, tx.Append(home, Message{Role: Assistant, Text: "明天去北京开会"}, Message{Role: ToolResult, Text: "北京"}, Message{Role: User, Text: "100% sure"}))
		return tx.Append(club, Message{Role: User, Text: strings.Repeat("前", 100) + "北京" + strings.Repeat("后", 100)})
	}))
	long := Hit{SessionKey: "club", Snippet: Snippet{"…" + strings.Repeat("前", 60), "北京", strings.Repeat("后", 60) + "…"}}
	for _, c := range []struct {
		phrase string
		limit  int
		want   []Hit
	}{
		{"zażółć GĘŚ", 9, []Hit{{SessionKey: "home", Past: true, Snippet: Snippet{"İİİ ", "ZAŻÓŁĆ gęś", "lą"}}}},
		{"北京", 9, []Hit{long, {SessionKey: "home", Snippet: Snippet{"明天去", "北京", "开会"}}}},
		{"北京", 1, []Hit{long}},
		{"%", 9, []Hit{{SessionKey: "home", Snippet: Snippet{"100", "%", " sure"}}}},
		{"_", 9, nil},
		{" ", 9, nil},
	} {
		var got []Hit
		must(t, Peek(path, AgentDB, func(db *DB) error {
			hits, err := Get(db, func(tx *Tx) ([]Hit, error) { return tx.Search(c.phrase, c.limit, strings.Clone) })
			for _, hit := range hits {
				got = append(got, Hit{SessionKey: hit.SessionKey, Past: hit.Past, Snippet: hit.Snippet})
			}
			return err
		}))
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("searching for %q:\n%s", c.phrase, diff)
		}
	}
}

func TestMaskedTextIsNeitherFoundNorQuoted(t *testing.T) {
	db, _ := openAgent(t)
	secret := strings.Repeat("s3cret", 20)
	must(t, db.Write(func(tx *Tx) error {
		return tx.Append(&Session{}, Message{Role: Assistant, Text: "the key is " + secret})
	}))
	for phrase, want := range map[string]string{"key": "the key is ***", "s3cret": ""} {
		hits, err := Get(db, func(tx *Tx) ([]Hit, error) {
			return tx.Search(phrase, 9, strings.NewReplacer(secret, "***").Replace)
		})
		must(t, err)
		if got := append(hits, Hit{})[0].Snippet.String(); got != want {
			t.Errorf("searching for %q shows %q, want %q", phrase, got, want)
		}
	}
}
