package config_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"pincer/internal/config"
	"pincer/internal/config/configtest"
)

// A watched site reports each reload as its main key, or as its error.
type watched struct {
	*configtest.Site
	reloads chan string
	force   chan os.Signal
}

func watch(t *testing.T, site *configtest.Site) *watched {
	cfg, err := site.Load()
	must(t, err)
	w := &watched{site, make(chan string), make(chan os.Signal)}
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		defer close(w.reloads)
		err := site.Watch(ctx, cfg, w.force, func(cfg *config.Config, err error) {
			if (cfg == nil) == (err == nil) {
				t.Errorf("reloaded %v with error %v", cfg, err)
			}
			var result string
			if err != nil {
				result = "error: " + err.Error()
			} else {
				result = "key " + cfg.Session.MainKey
			}
			select {
			case w.reloads <- result:
			case <-ctx.Done():
			}
		})
		if err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(func() {
		cancel()
		running.Wait()
	})
	return w
}

// await passes over other reloads, since a save may be seen half done.
func (w *watched) await(words string) {
	for result := range w.reloads {
		if strings.Contains(result, words) {
			return
		}
	}
}

func keyed(key string) string { return `{session: {mainKey: "` + key + `"}}` }

func TestWatchSeesEveryKindOfSave(t *testing.T) {
	t.Parallel()
	site := configtest.New(t)
	w := watch(t, site) // before even the directory exists
	site.Write("openclaw.json", keyed("created"))
	w.await("key created")
	site.Write("openclaw.json", keyed("edited"))
	w.await("key edited")
	must(t, os.Rename(site.Write("openclaw.json.tmp", keyed("rename")), site.Paths.Config))
	w.await("key rename")
	site.Write("pincer.json", keyed("overlay"))
	w.await("key overlay")
}

func TestWatchFollowsWhatTheConfigNames(t *testing.T) {
	t.Parallel()
	site := configtest.New(t)
	site.Write("openclaw.json", "{}")
	w := watch(t, site)
	site.Write("openclaw.json", `{$include: "new/deep/part"}`)
	w.await("no such file")
	site.Write("new/deep/part", keyed("included"))
	w.await("key included")
	site.Write("new/deep/part", keyed("${NAME}"))
	w.await("key ${name}")
	site.Write(".env", "NAME=variable")
	w.await("key variable")
}

func TestWatchFollowsALink(t *testing.T) {
	t.Parallel()
	site := configtest.New(t)
	must(t, os.MkdirAll(site.Paths.State, 0o700))
	must(t, os.Symlink(site.Write("../dotfiles/config", "{}"), site.Paths.Config))
	w := watch(t, site)
	for _, key := range []string{"one", "another"} {
		site.Write("../dotfiles/config", keyed(key))
		w.await("key " + key)
	}
}

func TestBrokenEditIsReportedAndLeftAlone(t *testing.T) {
	t.Parallel()
	site := configtest.New(t)
	site.Write("openclaw.json", keyed("good"))
	w := watch(t, site)
	site.Write("openclaw.json", "{\n\n oops")
	w.await("openclaw.json:3:")
	data, err := os.ReadFile(site.Paths.Config)
	must(t, err)
	equal(t, "the file", string(data), "{\n\n oops")
	site.Write("openclaw.json", keyed("mended"))
	w.await("key mended")
}

func TestDeletedFileLiftsNoRestriction(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"openclaw.json", "pincer.json"} {
		site := configtest.New(t)
		site.Write(name, keyed("good"))
		w := watch(t, site)
		must(t, os.Remove(filepath.Join(site.Paths.State, name)))
		if result := <-w.reloads; !strings.Contains(result, name+" has gone") {
			t.Fatalf("without %s: %s", name, result)
		}
		site.Write(name, keyed("restored"))
		w.await("key restored")
	}
}

func TestSignalReloadsWithWatchingOff(t *testing.T) {
	site := configtest.New(t)
	site.Write("openclaw.json", `{gateway: {reload: {mode: "off"}}}`)
	w := watch(t, site)
	site.Write("openclaw.json", keyed("forced"))
	w.force <- os.Interrupt
	equal(t, "reload", <-w.reloads, "key forced")
}
