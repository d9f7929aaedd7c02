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
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"pincer/internal/agent/tool"
	"pincer/internal/config"
	"pincer/internal/support/clip"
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
	response, err := s.send(ctx, query, count)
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

// send makes the request in the form that the provider takes.
func (s *searcher) send(ctx context.Context, query string, count int) (*http.Response, error) {
	method, path, params := http.MethodGet, "/search", url.Values{"q": {query}}
	header := http.Header{"User-Agent": {userAgent}, "Accept": {"application/json"}}
	var body []byte
	switch s.Provider {
	case config.SearchBrave:
		path = "/res/v1/web/search"
		params.Set("count", strconv.Itoa(count))
		params.Set("text_decorations", "false")
		header.Set("X-Subscription-Token", string(s.Key))
	case config.SearchSearXNG:
		params.Set("format", "json")
		params.Set("categories", s.Categories)
		params.Set("language", s.Language)
	case config.SearchDuckDuckGo:
		path = "/html/"
		params.Set("kl", s.Region)
		params.Set("kp", cmp.Or(map[string]string{"strict": "1", "off": "-2"}[s.SafeSearch], "-1"))
		header.Set("Accept", "text/html")
	default: // Tavily and Perplexity take the same request
		method, params = http.MethodPost, nil
		body, _ = json.Marshal(map[string]any{"query": query, "max_results": count}) // a string and a number always encode
		header.Set("Content-Type", "application/json")
		header.Set("Authorization", "Bearer "+string(s.Key))
	}
	maps.DeleteFunc(params, func(_ string, values []string) bool { return values[0] == "" })
	address := strings.TrimSuffix(s.BaseURL+path+"?"+params.Encode(), "?")
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = header
	return s.client.Do(request)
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
		return clip.Bytes(text, maxBytes) + "…"
	}
	return text
}
