package memory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"pincer/internal/agent/tool"
	"pincer/internal/agent/workspace"
)

const (
	defaultResults = 6
	maxResults     = 30
	maxQuery       = 500      // bytes
	maxSearched    = 64 << 20 // bytes in all files
	maxGaps        = 5        // that a result names
)

type searchArgs struct {
	Query      string
	MaxResults int
}

func search(ctx context.Context, caller *tool.Caller, args searchArgs) (string, error) {
	if len(args.Query) > maxQuery {
		return "", errors.New("the query is too long; give a few keywords")
	}
	ranking := newRanking(queryTerms(args.Query))
	if len(ranking.terms) == 0 {
		return "", errors.New("the query has nothing to look for; give a few keywords")
	}
	folder, err := open(caller)
	if err != nil {
		return "", err
	}
	defer folder.Close()
	gaps, err := scan(ctx, folder, ranking)
	if err != nil {
		return "", err
	}

	var parts []string
	for _, p := range ranking.best(min(cmp.Or(max(args.MaxResults, 0), defaultResults), maxResults)) {
		parts = append(parts, fmt.Sprintf("%s, lines %d-%d:\n%s", p.path, p.line, p.line+strings.Count(p.text, "\n"), p.text))
	}
	if len(parts) == 0 {
		parts = append(parts, "No note matches. Try other words, or another language.")
	}
	if len(gaps) > maxGaps {
		gaps = append(gaps[:maxGaps], fmt.Sprintf("%d more", len(gaps)-maxGaps))
	}
	for _, gap := range gaps {
		parts = append(parts, "[Not searched: "+gap+"]")
	}
	return strings.Join(parts, "\n\n"), nil
}

// scan ranks MEMORY.md and then the notes, newest first. It returns what it could not search.
func scan(ctx context.Context, folder *workspace.Folder, ranking *ranking) (gaps []string, err error) {
	names, err := folder.Memories()
	if err != nil {
		gaps = append(gaps, fmt.Sprintf("some or all of %s/: %v", workspace.MemoryDir, err))
	}
	names = append(names, workspace.MemoryFile)
	size := 0
	for i, name := range slices.Backward(names) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if size > maxSearched {
			return slices.Insert(gaps, 0, fmt.Sprintf("the %d files up to %s, as the notes exceed %d MiB", i+1, name, maxSearched>>20)), nil
		}
		file, err := folder.Read(name, workspace.MaxFile)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			gaps = append(gaps, fmt.Sprintf("%s: %v", name, err))
		}
		size += len(file.Text)
		ranking.add(name, file.Text)
	}
	return gaps, nil
}
