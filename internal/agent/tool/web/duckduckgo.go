package web

import (
	"bytes"
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// duckDuckGoHits reads the results page, as DuckDuckGo has no search API.
func duckDuckGoHits(page []byte) ([]hit, error) {
	var hits []hit
	tokens := html.NewTokenizer(bytes.NewReader(page))
	advert := false
	for tokens.Next() != html.ErrorToken {
		token := tokens.Token()
		switch classes := strings.Fields(attribute(token, "class")); {
		case attribute(token, "id") == "challenge-form":
			return nil, errors.New("it asks for proof of a human; try again later, or tell the user that another provider is needed")
		case slices.Contains(classes, "result"):
			advert = slices.Contains(classes, "result--ad")
		case advert:
		case slices.Contains(classes, "result__a"):
			target := attribute(token, "href")
			if redirect, err := url.Parse(target); err == nil {
				target = cmp.Or(redirect.Query().Get("uddg"), target)
			}
			hits = append(hits, hit{URL: target, Title: textUntil(tokens, token.Data)})
		case slices.Contains(classes, "result__snippet") && len(hits) > 0:
			hits[len(hits)-1].Snippet = textUntil(tokens, token.Data)
		}
	}
	return hits, nil
}

func textUntil(tokens *html.Tokenizer, endTag string) string {
	var text strings.Builder
	for tokens.Next() != html.ErrorToken {
		token := tokens.Token()
		if token.Type == html.EndTagToken && token.Data == endTag {
			break
		}
		if token.Type == html.TextToken {
			text.WriteString(token.Data)
		}
	}
	return text.String()
}
