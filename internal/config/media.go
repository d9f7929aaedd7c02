package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"pincer/internal/support/secret"
)

// Media says how attachments are read.
type Media struct {
	// Transcribers are tried in order. Without one, audio is sent nowhere.
	Transcribers []Transcriber
}

// A Transcriber is a model behind an OpenAI-compatible /audio/transcriptions endpoint.
type Transcriber struct {
	Provider                *Provider
	Model, Language, Prompt string
	MaxBytes                int64
	// MaxChars is 0 if transcripts have no limit of their own.
	MaxChars int
}

// audioKeys may stand under tools.media.audio and on each of its models.
type audioKeys struct {
	Language string                  `config:"language"`
	Prompt   string                  `config:"prompt"`
	MaxBytes int64                   `config:"maxBytes"`
	MaxChars int                     `config:"maxChars"`
	Timeout  int                     `config:"timeoutSeconds"`
	BaseURL  string                  `config:"baseUrl"`
	Headers  map[string]secret.Value `config:"headers"`
}

var usualAudioModels = map[string]string{
	"openai": "gpt-4o-mini-transcribe", "groq": "whisper-large-v3-turbo", "mistral": "voxtral-mini-latest",
}

func (l *loader) media(root *node, cfg *Config) (media Media) {
	block := l.object(root.at("tools", "media"))
	audio := l.object(block.get("audio"))
	var enabled *bool
	if l.decode(audio.get("enabled"), &enabled); isFalse(enabled) || l.limitsAudioByChat(audio.get("scope")) {
		audio.ignore()
		return media
	}
	entries := slices.Clone(asList(audio.get("models")))
	for _, n := range asList(block.get("models")) {
		var capabilities []string
		if l.decode(n.get("capabilities"), &capabilities); containsFold(capabilities, "audio") {
			entries = append(entries, n)
		}
	}
	if len(entries) == 0 && audio != nil {
		l.warn(audio, `audio is not transcribed until tools.media.audio.models names a model, such as { provider: "openai" }`)
	}
	for _, n := range entries {
		if transcriber, err := l.transcriber(audio, n, cfg.Models); err == nil {
			media.Transcribers = append(media.Transcribers, transcriber)
		} else {
			l.warn(n, "this entry transcribes nothing: %v", err)
			n.ignore()
		}
	}
	return media
}

func (l *loader) limitsAudioByChat(scope *node) bool {
	denies := func(action *node) bool { return action != nil && !strings.EqualFold(action.text, "allow") }
	limits := denies(l.object(scope).get("default")) ||
		slices.ContainsFunc(asList(scope.get("rules")), func(rule *node) bool { return denies(rule.get("action")) })
	if limits {
		l.warn(scope, "pincer cannot limit transcription by chat, so it transcribes nothing; remove scope to transcribe in every chat")
	}
	scope.ignore()
	return limits
}

func (l *loader) transcriber(audio, entry *node, models Models) (Transcriber, error) {
	var name struct {
		Type     string `config:"type"`
		Provider string `config:"provider"`
		Model    string `config:"model"`
	}
	var keys audioKeys
	l.unresolved = ""
	l.decode(entry, &name)
	l.decode(audio, &keys)
	l.decode(entry, &keys)

	id := strings.ToLower(strings.TrimSpace(name.Provider))
	provider := *cmp.Or(models.providers[id], &Provider{ID: id, API: APIOpenAICompletions})
	provider.Silence = time.Duration(cmp.Or(keys.Timeout, 60)) * time.Second
	headers := map[string]secret.Value{}
	maps.Copy(headers, provider.Headers)
	maps.Copy(headers, keys.Headers)
	provider.Headers = headers
	if address := strings.TrimRight(strings.TrimSpace(keys.BaseURL), "/"); address != "" {
		// A server at another address may need no key.
		provider.BaseURL, provider.API, provider.Vendor, provider.unusable = address, APIOpenAICompletions, "", ""
	}
	t := Transcriber{
		Provider: &provider, Model: cmp.Or(name.Model, usualAudioModels[id]), Language: keys.Language, Prompt: keys.Prompt,
		MaxBytes: cmp.Or(keys.MaxBytes, 20<<20), MaxChars: keys.MaxChars,
	}
	switch problem := cmp.Or(l.unresolved, provider.unusable); {
	case id == "" || name.Type == "cli":
		return t, errors.New("pincer runs no transcription programs; name a provider")
	case problem != "":
		return t, errors.New(problem)
	case hostOf(provider.BaseURL) == "" || provider.Vendor == "google" || provider.API != APIOpenAICompletions && provider.API != APIOpenAIResponses:
		return t, fmt.Errorf("provider %q has no OpenAI-compatible transcription endpoint; give the baseUrl of one", id)
	case t.Model == "":
		return t, errors.New("name its model")
	}
	return t, nil
}
