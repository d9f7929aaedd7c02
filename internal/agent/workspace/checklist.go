package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"pincer/internal/config"
)

const (
	checklistFile = "HEARTBEAT.md"
	maxChecklist  = 64 << 10
)

// scaffolding matches a comment, or a line that is a heading, an empty item, a rule or a code fence.
var scaffolding = sync.OnceValue(func() *regexp.Regexp {
	const space = `[\t\p{Zs}]`
	const line = `#+(?:` + space + `.*)?|(?:[-*+]|\d+[.)])` + space + `*(?:\[[ xX]?\])?|[-*_=]{3,}|(?:` + "```" + `|~~~)[\w-]*`
	return regexp.MustCompile(`(?s:<!--.*?-->)|(?m:^` + space + `*(?:` + line + `)` + space + `*$)`)
})

// Checklist returns the text of HEARTBEAT.md, or "" if it is missing or asks for nothing.
func Checklist(agent *config.Agent) (string, error) {
	file, err := readFile(agent.Workspace.Dir, checklistFile, maxChecklist, readLimits(&agent.Workspace))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", fmt.Errorf("read %s: %w", filepath.Join(agent.Workspace.Dir, checklistFile), err)
	}
	rest := file.Text
	// OpenClaw's template may still have its front matter. Tasks between two "---" lines must not be taken for it.
	if head, body, ok := cutFrontMatter(rest); ok && topLevelFields(head)["read_when"] != "" {
		rest = body
	}
	for range 2 { // a comment may hide that an item is empty
		rest = scaffolding().ReplaceAllString(rest, "")
	}
	if strings.TrimSpace(rest) == "" {
		return "", nil
	}
	return strings.TrimSpace(file.Text), nil
}
