package googlechat

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	google "pincer/internal/channel/googlechat/googlechattest"
	"pincer/internal/channel/wire"
)

type claimSet = map[string]any

// A keyService answers without a network.
type keyService struct {
	keys    []byte
	fetches int
}

func (k *keyService) RoundTrip(*http.Request) (*http.Response, error) {
	k.fetches++
	if k.keys == nil {
		return nil, errors.New("down")
	}
	w := httptest.NewRecorder()
	_, _ = w.Write(k.keys)
	return w.Result(), nil
}

func verifierFor(style google.Style) (*verifier, *keyService) {
	service := &keyService{keys: style.KeySet()}
	return newVerifier(settingsFor(style), wire.REST{HTTP: &http.Client{Transport: service}}), service
}

func TestOnlyTokensMadeForThisAppPass(t *testing.T) {
	for style, wrong := range map[google.Style][]string{
		google.ByProjectNumber: {google.ByURL.Token(claimSet{"kid": "chat", "iss": chatAccount, "aud": "424242"})},
		google.ByURL: {
			google.ByURL.Token(claimSet{"email": "someone@example.com"}), google.ByURL.Token(claimSet{"email_verified": false}),
			google.AddOn.Token(nil), google.AddOn.Token(claimSet{"sub": ""}),
		},
		google.AddOn: {google.AddOn.Token(claimSet{"sub": "9"}), google.AddOn.Token(claimSet{"email": "someone@example.com"})},
	} {
		v, _ := verifierFor(style)
		good := style.Token(nil)
		if err := v.verify(t.Context(), good); err != nil {
			t.Errorf("%s: %v", style, err)
		}
		unsigned := "eyJhbGciOiJub25lIn0." + strings.Split(good, ".")[1] + "."
		for i, token := range append(wrong, "", "nonsense", unsigned, good[:len(good)-8]+"AAAAAAAA",
			style.Token(claimSet{"aud": "other"}), style.Token(claimSet{"aud": nil}), style.Token(claimSet{"iss": "other"}),
			style.Token(claimSet{"exp": nil}), style.Token(claimSet{"exp": time.Now().Add(-time.Hour).Unix()}),
		) {
			if v.verify(t.Context(), token) == nil {
				t.Errorf("%s: wrong token %d passed", style, i)
			}
		}
	}
}

func TestKeysAreRefreshedWithinBounds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		v, service := verifierFor(google.ByURL)
		want := func(when string, changes claimSet, passes bool, fetches int) {
			t.Helper()
			for range 3 {
				if err := v.verify(t.Context(), google.ByURL.Token(changes)); (err == nil) != passes || service.fetches != fetches {
					t.Fatalf("%s: %v after %d fetches", when, err, service.fetches)
				}
			}
		}
		want("at first", nil, true, 1)
		time.Sleep(fetchPause)
		want("with an unknown key", claimSet{"kid": "new"}, false, 2)
		service.keys = []byte(strings.Replace(string(service.keys), `"id"`, `"new"`, 1))
		time.Sleep(keysLife)
		want("with a withdrawn key", nil, false, 3)
		service.keys = nil
		time.Sleep(keysLife)
		want("in an outage", claimSet{"kid": "new"}, true, 4)
		time.Sleep(staleKeysLife)
		want("in a long outage", claimSet{"kid": "new"}, false, 5)
	})
}
