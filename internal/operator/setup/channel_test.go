package setup

import (
	"errors"
	"testing"

	"pincer/internal/config"
	"pincer/internal/config/configedit"
	"pincer/internal/config/configtest"
)

func TestRefusedAccountNamesTheKeyToAskFor(t *testing.T) {
	for id, want := range map[string]string{
		"telegram": "botToken", "discord": "token", "slack": "botToken", "signal": "account",
		"irc": "host", "line": "channelAccessToken", "googlechat": "serviceAccountFile",
	} {
		site := configtest.New(t)
		choice := AccountChoice{Platform: site.Catalog.Find(id), ID: config.DefaultAccount}
		err := choice.Apply(configedit.NewDraft(site.Source))
		unusable, ok := errors.AsType[*UnusableError](err)
		if !ok || unusable.Setting == nil || unusable.Setting.Key != want {
			t.Errorf("%s: got %v, want a problem with %s", id, err, want)
		}
	}
}

func TestOnlyAPathSettingCountsAsAFile(t *testing.T) {
	got := map[string]bool{}
	for _, field := range Fields(configtest.New(t).Catalog.Find("irc")) {
		got[field.Key] = field.IsFile
	}
	for _, field := range Fields(configtest.New(t).Catalog.Find("line")) {
		got[field.Key] = field.IsFile
	}
	if !got["tlsCaFile"] || !got["tokenFile"] || got["apiRoot"] {
		t.Errorf("IsFile by key: %v", got)
	}
}
