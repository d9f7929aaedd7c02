package config

import (
	"cmp"
	"iter"
	"reflect"
	"strings"

	"pincer/internal/support/json5"
)

// A section says where in the config a value of type T stands. It may stand in
// several places, of which the later override the earlier, key by key.
//
// A place is a dotted path. It starts at the top of the file or with one of the
// prefixes below. A step that ends in "?" is passed over if it is not an object,
// and ",own" after the path marks the place as pincer's own.
type section[T any] []string

const (
	inAgent   = "<agent>"   // the roster's entry of the agent being read
	inAccount = "<account>" // the block of the channel being read, then the account's own keys
)

type declaration struct {
	typ    reflect.Type
	places []string
}

// declarations are all the sections, for the schema.
var declarations []declaration

func declare[T any](places ...string) section[T] {
	declarations = append(declarations, declaration{reflect.TypeFor[T](), places})
	return places
}

// name returns the key under which the section first stands.
func (s section[T]) name() string { return s[0][strings.LastIndex(s[0], ".")+1:] }

// nodes returns what the files have in each place, or nil where they have nothing.
func (s section[T]) nodes(l *loader) []*node {
	var found []*node
	for _, place := range s {
		path := strings.TrimSuffix(place, ",own")
		if rest, ok := strings.CutPrefix(path, inAgent); ok {
			found = append(found, l.follow(l.agentEntry, rest))
		} else if rest, ok := strings.CutPrefix(path, inAccount); ok {
			found = append(found, l.follow(l.channelBlock, rest), l.follow(l.accountBlock, rest))
		} else {
			found = append(found, l.follow(l.root, path))
		}
	}
	return found
}

func (l *loader) follow(n *node, path string) *node {
	for name, optional := range steps(path) {
		n = l.object(n)
		if m := n.peek(name); optional && m != nil && !m.is(json5.Object) && !m.is(json5.Null) {
			return nil
		}
		n = n.get(name)
	}
	return n
}

// steps yields the names in a section's path, and whether each is optional.
func steps(path string) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		for step := range strings.SplitSeq(path, ".") {
			if step != "" && !yield(strings.CutSuffix(step, "?")) {
				return
			}
		}
	}
}

// node returns the first of nodes that is there.
func (s section[T]) node(l *loader) *node { return cmp.Or(s.nodes(l)...) }

// read returns the section's value, with its defaults.
func (s section[T]) read(l *loader) T { return read[T](l, s.nodes(l)...) }

// nearMiss returns a near miss of a key with the given guard. A key that is
// spelled right counts as one if the name of the section around it is not.
func (s section[T]) nearMiss(l *loader, guard string) *node {
	miss, stray := keysOf[T]().nearMiss(s.node(l), guard), l.root.nearMiss(s.name())
	for _, k := range keysOf[T]() {
		if k.guards == guard {
			miss = cmp.Or(miss, stray.peek(k.name))
		}
	}
	return miss
}
