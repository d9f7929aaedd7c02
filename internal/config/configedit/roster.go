package configedit

import (
	"errors"
	"fmt"
	"slices"

	"pincer/internal/config"
	"pincer/internal/support/json5"
)

// Inside this package an agent's path is always agents.entries.<id>. Each file is edited in its own spelling.

var errAgentID = errors.New("an agent's id names its data and cannot be edited; use pincer agents add and delete")

func agentPath(id string) json5.Path {
	return json5.Path{{Key: "agents"}, {Key: "entries"}, {Key: config.AgentID(id)}}
}

func isAgent(path json5.Path) bool { return len(path) == 3 && under(path, "agents.entries") }

func isRoster(path json5.Path) bool {
	return len(path) == 2 && (under(path, "agents.entries") || under(path, "agents.list"))
}

// byAgentID rewrites a path that names an agent by its place. The place of a new agent stays as it is.
func (d *Draft) byAgentID(path json5.Path) (json5.Path, error) {
	if under(path, "agents.entries.*") {
		return append(agentPath(path[2].Key), path[3:]...), nil
	} else if !under(path, "agents.list.*") {
		return path, nil
	}
	root, err := d.view(path)
	switch id := descend(root, path[:3]).Get("id"); {
	case err != nil:
		return nil, err
	case under(path, "agents.list.*.id"):
		return nil, errAgentID
	case id != nil:
		return append(agentPath(id.Text), path[3:]...), nil
	case len(path) > 3:
		return nil, fmt.Errorf("there is no %s; add an agent with pincer agents add", path[:3])
	}
	return path, nil
}

// locate is follow, with an agent found in the spelling that the layer uses.
func (d *Draft) locate(layer string, path json5.Path) (lookup, error) {
	if !under(path, "agents.entries.*") {
		return d.follow(layer, path)
	}
	listPath := json5.Path{{Key: "agents"}, {Key: "list"}}
	list, err := d.rosterIn(layer, listPath)
	if err != nil {
		return lookup{}, err
	}
	entries, err := d.rosterIn(layer, path[:2])
	if err != nil {
		return lookup{}, err
	}
	isWanted := func(id string) bool { return config.AgentID(id) == path[2].Key }
	place := slices.IndexFunc(list.Items, func(item *json5.Node) bool { return item.Get("id") != nil && isWanted(item.Get("id").Text) })
	if i := slices.IndexFunc(entries.Members, func(m json5.Member) bool { return isWanted(m.Key) }); place < 0 && i >= 0 {
		return d.follow(layer, slices.Concat(extend(path[:2], entries.Members[i].Key), path[3:]))
	} else if list.Kind != json5.Array && (entries.Kind != json5.Null || layer != d.source.Paths.Config) {
		// Otherwise a new roster is a list, which every release of OpenClaw loads.
		return d.follow(layer, path)
	}
	lacksAgent := place < 0
	if lacksAgent {
		place = len(list.Items)
	}
	t, err := d.follow(layer, slices.Concat(listPath, json5.Path{json5.Item(place)}, path[3:]))
	t.listed, t.lacksAgent = true, lacksAgent
	return t, err
}

// rosterIn returns a null if the layer has no roster at path.
func (d *Draft) rosterIn(layer string, path json5.Path) (*json5.Node, error) {
	t, err := d.follow(layer, path)
	if err != nil || !t.found() {
		return &json5.Node{}, err
	}
	return d.value(t.parts)
}

// isOverlayAgent reports whether path is inside an agent that only the overlay lists.
func (d *Draft) isOverlayAgent(path json5.Path) (bool, error) {
	if !under(path, "agents.entries.*") {
		return false, nil
	}
	shared, err := d.locate(d.source.Paths.Config, path[:3])
	if err != nil {
		return false, err
	}
	own, err := d.locate(d.source.Paths.Overlay(), path[:3])
	return own.found() && !shared.found(), err
}

// keepImplicitAgents lists the agents that exist without a roster, before a newly listed one replaces them.
func (d *Draft) keepImplicitAgents(newcomer string) error {
	roster, err := d.Get("agents.entries")
	if err != nil || roster != nil && len(roster.Members) > 0 {
		return err
	}
	cfg, err := d.Load()
	if err != nil || slices.Equal(cfg.Agents.IDs(), []string{newcomer}) {
		return err
	}
	for _, agent := range cfg.Agents.All {
		entry := &json5.Node{Kind: json5.Object}
		if agent == cfg.Agents.Default {
			entry.Members = []json5.Member{{Key: "default", Value: &json5.Node{Kind: json5.Bool, Text: "true"}}}
		}
		if err := d.setIn(d.source.Paths.Config, agentPath(agent.ID), entry); err != nil {
			return err
		}
	}
	return nil
}

// setAgents sets the whole roster, or a new item of agents.list.
func (d *Draft) setAgents(path json5.Path, value *json5.Node) error {
	if len(path) == 3 {
		if value.Get("id") == nil {
			return errors.New(`an agent needs an id, as in { id: "work" }`)
		}
		return d.set(agentPath(value.Get("id").Text), value)
	}
	split := func(value *json5.Node) (*json5.Node, error) { return d.split(path, value) }
	other := "list"
	if under(path, "agents.list") {
		split, other = d.splitList, "entries"
	}
	if t, err := d.follow(d.source.Paths.Config, extend(path[:1], other)); err != nil {
		return err
	} else if t.found() {
		return fmt.Errorf("this config has agents.%s, and OpenClaw takes only one roster; set that, or one agent at a time", other)
	}
	shared, err := split(value)
	if shared == nil || err != nil {
		return err
	}
	return d.setIn(d.source.Paths.Config, path, shared)
}

// splitList is split for agents.list.
func (d *Draft) splitList(list *json5.Node) (*json5.Node, error) {
	shared := *list
	shared.Items = nil
	for _, item := range list.Items {
		if id := item.Get("id"); id != nil {
			rest, err := d.split(agentPath(id.Text), withoutID(item))
			if err != nil {
				return nil, err
			} else if rest == nil {
				continue
			}
			item = withID(id.Text, rest)
		}
		shared.Items = append(shared.Items, item)
	}
	return &shared, nil
}

func withoutID(agent *json5.Node) *json5.Node {
	bare := *agent
	bare.Members = slices.DeleteFunc(slices.Clone(agent.Members), func(m json5.Member) bool { return m.Key == "id" })
	return &bare
}

func withID(id string, agent *json5.Node) *json5.Node {
	named := withoutID(agent)
	named.Members = slices.Insert(named.Members, 0, json5.Member{Key: "id", Value: &json5.Node{Kind: json5.String, Text: id}})
	return named
}

// keyRoster turns a layer's agents.list into agents.entries, so that layers merge by id.
func keyRoster(layer *json5.Node) *json5.Node {
	respellRoster(layer, "list", "entries", func(list *json5.Node) *json5.Node {
		entries := &json5.Node{Kind: json5.Object}
		for _, item := range list.Items {
			if id := item.Get("id"); id != nil {
				entries.Members = append(entries.Members, json5.Member{Key: id.Text, Value: withoutID(item)})
			}
		}
		return entries
	})
	if entries := layer.Get("agents").Get("entries"); entries != nil {
		for i, m := range entries.Members {
			entries.Members[i].Key = config.AgentID(m.Key)
		}
	}
	return layer
}

func listRoster(root *json5.Node) {
	respellRoster(root, "entries", "list", func(entries *json5.Node) *json5.Node {
		list := &json5.Node{Kind: json5.Array}
		for _, m := range entries.Members {
			if m.Value.Kind == json5.Object {
				list.Items = append(list.Items, withID(m.Key, m.Value))
			}
		}
		return list
	})
}

func respellRoster(root *json5.Node, from, to string, convert func(*json5.Node) *json5.Node) {
	agents := root.Get("agents")
	if roster := agents.Get(from); roster != nil {
		agents.Members = slices.DeleteFunc(agents.Members, func(m json5.Member) bool { return m.Key == from })
		merge(agents, &json5.Node{Kind: json5.Object, Members: []json5.Member{{Key: to, Value: convert(roster)}}}, false)
	}
}
