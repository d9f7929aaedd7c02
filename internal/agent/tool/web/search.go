package web

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"pincer/internal/agent/tool"
	"pincer/internal/config"
)

const (
	maxResults    = 10
	maxAnswerSize = 4 << 20
)

type searcher struct {
	config.WebSearch
	client *http.Client
}

type searchArgs struct {
	Query string `json:"query"`
	Count int    `json:"count"`
}

// A hit is one result. Each provider has its own name for the summary.
type hit struct {
	Title       string `json:"title"`
	URL         string `json:"url"`
	Description string `json:"description"` // Brave
	Content     string `json:"content"`     // SearXNG and Tavily
	Snippet     string `json:"snippet"`     // Perplexity
}

func searchTool(settings config.WebSearch) tool.Tool {
	// The operator chose this address, so it may be private.
	s := &searcher{settings, &http.Client{
		Timeout: time.Duration(settings.TimeoutSeconds) * time.Second,
		// A redirect would take the key along.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	return tool.New("web_search", "Search the web. Returns titles, URLs and summaries.", `{
		"type": "object",
		"properties": {"query": {"type": "string"}, "count": {"type": "integer", "description": "1-10"}},
		"required": ["query"]
	}`, s.search)
}

func (s *searcher) search(ctx context.Context, _ *tool.Caller, args searchArgs) (string, error) {
	if strings.TrimSpace(args.Query) == "" {
		return "", errors.New("give a query to search for")
	}
	count := min(cmp.Or(max(args.Count, 0), s.MaxResults), maxResults)
	hits, err := s.ask(ctx, args.Query, count)
	if err != nil {
		return "", fmt.Errorf("searching with %s: %w", s.Provider, err)
	}
	if len(hits) == 0 {
		return "Nothing was found. Try other words.", nil
	}
	var entries []string
	for i, h := range hits[:min(len(hits), count)] {
		summary := cmp.Or(h.Description, h.Content, h.Snippet)
		entries = append(entries, fmt.Sprintf("%d. %s\n%s\n%s", i+1, oneLine(h.Title, 300), oneLine(h.URL, 2000), oneLine(summary, 1000)))
	}
	return untrusted(strings.Join(entries, "\n\n")), nil
}

func (s *searcher) ask(ctx context.Context, query string, count int) ([]hit, error) {
	request, err := s.request(ctx, query, count)
	if err != nil {
		return nil, requestFailure(err, s.TimeoutSeconds)
	}
	request.Header.Set("User-Agent", userAgent)
	response, err := s.client.Do(request)
	if err != nil {
		return nil, requestFailure(err, s.TimeoutSeconds)
	}
	defer response.Body.Close()
	if status := response.StatusCode; status != http.StatusOK {
		return nil, fmt.Errorf("it answered %d %s; %s", status, http.StatusText(status), s.remedy(status))
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxAnswerSize))
	if err != nil {
		return nil, requestFailure(err, s.TimeoutSeconds)
	}
	if s.Provider == config.SearchDuckDuckGo {
		return duckDuckGoHits(body)
	}
	var answer struct {
		Results []hit
		Web     struct{ Results []hit } // Brave
	}
	if json.Unmarshal(body, &answer) != nil {
		return nil, errors.New("its answer is not a list of results; the operator should check baseUrl")
	}
	for _, h := range answer.Web.Results {
		answer.Results = append(answer.Results, hit{Title: html.UnescapeString(h.Title), URL: h.URL, Description: html.UnescapeString(h.Description)})
	}
	return answer.Results, nil
}

func (s *searcher) request(ctx context.Context, query string, count int) (*http.Request, error) {
	get := func(path string, params url.Values, accept string) (*http.Request, error) {
		params.Set("q", query)
		for key := range params {
			if params.Get(key) == "" {
				params.Del(key)
			}
		}
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.BaseURL+path+"?"+params.Encode(), nil)
		if err != nil {
			return nil, err
		}
		request.Header.Set("Accept", accept)
		if s.Provider == config.SearchBrave {
			request.Header.Set("X-Subscription-Token", string(s.Key))
		}
		return request, nil
	}
	switch s.Provider {
	case config.SearchBrave:
		return get("/res/v1/web/search", url.Values{"count": {strconv.Itoa(count)}, "text_decorations": {"false"}}, "application/json")
	case config.SearchSearXNG:
		return get("/search", url.Values{"format": {"json"}, "categories": {s.Categories}, "language": {s.Language}}, "application/json")
	case config.SearchDuckDuckGo:
		safety := map[string]string{"strict": "1", "off": "-2"}[s.SafeSearch]
		return get("/html/", url.Values{"kl": {s.Region}, "kp": {cmp.Or(safety, "-1")}}, "text/html")
	}
	// Tavily and Perplexity take the same request.
	body, err := json.Marshal(map[string]any{"query": query, "max_results": count})
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.BaseURL+"/search", bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+string(s.Key))
	return request, nil
}

func (s *searcher) remedy(status int) string {
	switch {
	case status == http.StatusForbidden && s.Provider == config.SearchSearXNG:
		return "the operator must add json to search.formats in its settings.yml"
	case status == http.StatusTooManyRequests, status >= 500, s.Provider == config.SearchDuckDuckGo:
		return "try again later"
	}
	return "try a shorter query, or tell the user that the API key, the plan or baseUrl needs checking"
}

func oneLine(text string, maxBytes int) string {
	text = strings.Join(strings.Fields(text), " ")
	if len(text) > maxBytes {
		return head(text, maxBytes, maxBytes) + "…"
	}
	return text
}
