package config

import (
	"fmt"
	"path/filepath"

	"pincer/internal/json5"
)

// LoadParsed is Load for files that are not on disk yet. It takes the config
// and its overlay, in that order, with each $include already replaced.
func (s Source) LoadParsed(layers ...*json5.Node) (*Config, error) {
	l, root := s.newLoader(), newObject(fileNode(s.Paths.Config))
	for _, value := range layers {
		if layer := l.object(l.convert(value, "", nil)); layer != nil {
			l.respell(layer)
			merge(root, layer, false)
		}
	}
	cfg := l.build(root)
	if l.reportUnused(root); l.failed() {
		return nil, l.invalid()
	}
	cfg.Warnings, cfg.Secrets = l.findings(), l.secrets
	return cfg, nil
}

func (s Source) newLoader() *loader {
	return &loader{Source: s, reported: map[Problem]bool{}, resolved: map[secretRef]resolution{}}
}

// Included returns the file that an $include names, at the end of a chain of including files.
func (s Source) Included(chain []string, target string) (string, error) {
	from := s.Paths
	from.Work = filepath.Dir(chain[len(chain)-1])
	switch file := from.Abs(target); {
	case len(chain) > maxIncludeDepth:
		return "", fmt.Errorf("%s includes itself, or includes are nested more than %d deep", file, maxIncludeDepth)
	case !s.newLoader().mayInclude(file):
		return "", fmt.Errorf("%s is outside the config's directory; move it there or list its directory in OPENCLAW_INCLUDE_ROOTS", file)
	default:
		return file, nil
	}
}

// Getenv returns a lookup of the variables that a config can use, less those that it sets itself.
func (s Source) Getenv() func(name string) string {
	l := s.newLoader()
	l.loadEnv(nil)
	return l.getenv
}

// KeyVariables returns the variables that hold a built-in provider's key, and nil for any other provider.
func KeyVariables(provider string) []string {
	for _, builtin := range builtinProviders {
		if builtin.id == provider {
			return builtin.keyVars
		}
	}
	return nil
}
