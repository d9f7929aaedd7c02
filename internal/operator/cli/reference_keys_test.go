package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pincer/internal/config"
	"pincer/internal/config/configedit"
	"pincer/internal/config/configtest"
	"pincer/internal/operator/setup"
	"pincer/internal/support/json5"
)

const keysIntroduction = `# Config keys

The keys that pincer acts on, without most [older spellings](../config.md#older-spellings). [Configuration](../config.md#keys) says where each
is explained. ` + "`*`" + ` stands for a name that you choose. A key without a default is unset, off, inherited, or worked out from others.
A key belongs in ` + "`openclaw.json`" + ` unless the last column says otherwise; ` + "`pincer config set`" + ` chooses the file for you.`

// A keyRow is a key's path, type and default.
type keyRow struct{ path, kind, fallback string }

func (p *page) configKeys(t *testing.T) {
	source := configtest.New(t).Source
	sections, draft := source.Schema().Properties, configedit.NewDraft(source)
	isOwn := func(path string) bool {
		steps, err := json5.ParsePath(strings.ReplaceAll(path, "[]", "[0]"))
		return err == nil && draft.OnlyPincerHas(steps)
	}
	delete(sections["agents"].Properties, "list")
	blocks, seen := sections["channels"].Properties, seenObjects{}
	sections["channels"].Properties = map[string]*config.Schema{"defaults": blocks["defaults"]}

	// An agent's keys mostly repeat those of other sections, so they come after.
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(sections)), func(name string) bool { return name == "agents" || name == "$schema" })
	p.say("%s", keysIntroduction)
	for _, name := range append(names, "agents") {
		var rows [][]string
		for _, key := range seen.keys(name, sections[name]) {
			rows = append(rows, []string{code("", key.path), key.kind, key.fallback, map[bool]string{true: "`pincer.json`"}[isOwn(key.path)]})
		}
		p.say("## %s", name)
		p.table("Key|Type|Default|File", rows)
	}

	platforms := setup.Platforms(source.Catalog).IDs()
	var keys []keyRow
	has, own := map[keyRow][]string{}, map[keyRow][]string{}
	for _, id := range platforms {
		delete(blocks[id].Properties, "accounts")
		for _, key := range maps.Clone(seen).keys("", blocks[id]) {
			keys, has[key] = append(keys, key), append(has[key], id)
			path := key.path
			if rest, ok := strings.CutPrefix(path, "groups."); ok {
				path = cmp.Or(source.Catalog.Find(id).GroupsKey, "groups") + "." + rest
			}
			if isOwn("channels." + id + "." + path) {
				own[key] = append(own[key], id)
			}
		}
	}
	slices.SortFunc(keys, func(a, b keyRow) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	list := func(ids []string) string {
		return strings.Replace(strings.Join(ids, ", "), strings.Join(platforms, ", "), "all", 1)
	}
	tables := map[string][][]string{}
	for _, key := range slices.Compact(keys) {
		if on := has[key]; len(on) == 1 {
			tables[on[0]] = append(tables[on[0]], []string{code("", key.path), key.kind, key.fallback, map[bool]string{true: "`pincer.json`"}[own[key] != nil]})
		} else {
			tables[""] = append(tables[""], []string{code("", key.path), key.kind, key.fallback, list(on), list(own[key])})
		}
	}
	p.say("## Accounts\n\nThese stand under `channels.<channel>`, or under `accounts.<id>` there. On Discord `groups` is spelled `guilds`, and on Slack `channels`.")
	p.table("Key|Type|Default|Channels|In `pincer.json` on", tables[""])
	for _, id := range platforms {
		if tables[id] != nil {
			p.say("### Only on %s", id)
			p.table("Key|Type|Default|File", tables[id])
		}
	}
}

// seenObjects holds the path of each object that has been listed, by its schema.
type seenObjects map[string]string

// keys lists the keys at and below a path. An object that has been listed before gets one row.
func (seen seenObjects) keys(path string, s *config.Schema) (rows []keyRow) {
	kind := kindOf(s)
	if kind != "" {
		fallback, _ := json.Marshal(s.Default) // it is a plain value
		rows = []keyRow{{path, kind, code("", strings.TrimPrefix(string(fallback), "null"))}}
	}
	switch {
	case s.IsSecret:
		return rows
	case kind == "" && s.Items != nil:
		return seen.keys(path+"[]", s.Items)
	case kind == "" && len(s.Properties) > 2:
		shape, _ := json.Marshal(s.Properties)
		if earlier, listed := seen[string(shape)]; listed {
			return []keyRow{{path: path, kind: "as " + code("", earlier)}}
		}
		seen[string(shape)] = path
	}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		rows = append(rows, seen.keys(joinPresent(".", path, name), s.Properties[name])...)
	}
	if s.Others != nil {
		rows = append(rows, seen.keys(path+".*", s.Others)...)
	}
	return rows
}

// kindOf names a value's type, unless that is only an object with keys or a list of those.
func kindOf(s *config.Schema) string {
	hasKeys := s.Properties != nil || s.Others != nil
	switch {
	case s.IsSecret:
		return "credential"
	case s.Items != nil && kindOf(s.Items) == "":
		return ""
	case s.Items != nil:
		return "list of " + kindOf(s.Items)
	case s.AnyOf != nil && s.AnyOf[0].Enum != nil:
		return code("", slices.Compact(strings.Fields(strings.Trim(fmt.Sprint(s.AnyOf[0].Enum), "[]")))...)
	case s.AnyOf != nil && s.Type == nil:
		return s.AnyOf[0].Type[0]
	case slices.Contains(s.Type, "null") && hasKeys:
		return ""
	case slices.Contains(s.Type, "null"):
		return "any"
	case slices.Contains(s.Type, "string"):
		return "text"
	case hasKeys:
		return ""
	}
	return "object"
}
