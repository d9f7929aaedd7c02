// Package memory gives a model its notes: MEMORY.md and the Markdown files
// under memory/. It keeps no index, so it is never out of date.
package memory

import (
	"errors"
	"fmt"
	"io/fs"

	"pincer/internal/agent/tool"
	"pincer/internal/agent/workspace"
	"pincer/internal/config"
)

// Tools returns memory_search and memory_get. They are for agents whose
// Workspace.MemorySearch is set, and refuse any other.
func Tools() []tool.Tool {
	return []tool.Tool{
		tool.New("memory_search", "Search MEMORY.md and memory/*.md by keywords, in the notes' language. Gives the best passages with path and lines.",
			`{"type": "object", "required": ["query"], "properties": {"query": {"type": "string"}, "maxResults": {"type": "integer"}}}`, search).With(traits("search")),
		tool.New("memory_get", "Read lines of MEMORY.md or memory/*.md. from is the first line, lines how many.",
			`{"type": "object", "required": ["path"], "properties": {"path": {"type": "string"}, "from": {"type": "integer"}, "lines": {"type": "integer"}}}`, get).With(traits("read")),
	}
}

func traits(kind string) tool.Traits {
	return tool.Traits{
		Aliases: []string{"group:memory"}, Profiles: []string{config.CodingProfile}, Kind: kind,
		On: func(agent *config.Agent) bool { return agent.Workspace.MemorySearch },
	}
}

var errNoNotes = errors.New("there are no notes yet")

func open(caller *tool.Caller) (*workspace.Folder, error) {
	if !caller.Agent.Workspace.MemorySearch {
		return nil, errors.New("the memory tools are switched off by memory.search.enabled")
	}
	folder, err := workspace.Open(&caller.Agent.Workspace)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errNoNotes
	} else if err != nil {
		return nil, fmt.Errorf("the workspace cannot be opened: %w", err)
	}
	return folder, nil
}
