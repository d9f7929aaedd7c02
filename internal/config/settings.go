package config

import (
	"reflect"
	"slices"
	"strings"

	"pincer/internal/channel"
	"pincer/internal/channel/plugin"
	"pincer/internal/support/json5"
)

// settings reads the adapter's own keys from the channel's block and then the account's.
func (r accountReader) settings(id string, block, own *node) channel.Settings {
	if r.platform.NewSettings == nil {
		return nil
	}
	settings := r.platform.NewSettings()
	if free, ok := settings.(*plugin.Settings); ok {
		r.pluginSettings(free, block, own)
		return free
	}
	v := reflect.ValueOf(settings).Elem()
	layoutOf(v.Type()).keys.setDefaults(v)
	if id == DefaultAccount {
		r.decodeEnv(v)
	}
	r.decodeInherited(v, block, own)
	return settings
}

// decodeEnv fills the fields of a struct that are tagged `env:"NAME"`.
func (l *loader) decodeEnv(v reflect.Value) {
	for _, k := range layoutOf(v.Type()).keys {
		if k.typ.Kind() == reflect.Struct {
			l.decodeEnv(v.FieldByIndex(k.index))
		}
		n := l.variableNode(k.env)
		if n != nil && k.typ.Kind() == reflect.Slice {
			n.kind = json5.Array
			for item := range strings.SplitSeq(l.getenv(k.env), ",") {
				if item = strings.TrimSpace(item); item != "" {
					n.items = append(n.items, &node{kind: json5.String, text: item, path: k.env})
				}
			}
		}
		l.decodeValue(n, v.FieldByIndex(k.index), k)
	}
}

// decodeInherited fills a struct from own and, for the keys that own lacks, from block.
// An overridden value is not evaluated, so a missing variable in it does no harm.
func (l *loader) decodeInherited(v reflect.Value, block, own *node) {
	declared := layoutOf(v.Type()).keys
	ownCredential := slices.ContainsFunc(declared, func(k *key) bool { return k.isCredential() && own.get(k.name) != nil })
	for _, k := range declared {
		if k.unread {
			continue
		}
		switch value, inherited, given := v.FieldByIndex(k.index), block.get(k.name), own.get(k.name); {
		case k.typ.Kind() == reflect.Struct:
			l.decodeInherited(value, l.object(inherited), l.object(given))
		case given != nil || ownCredential && k.isCredential():
			inherited.ignore()
			l.decodeValue(given, value, k)
		default:
			l.decodeValue(inherited, value, k)
		}
	}
}

// isCredential reports whether k holds its struct's main secret, directly or as a file.
// An account that sets one form inherits neither, or the channel's could outrank its own.
func (k *key) isCredential() bool { return k.typ == secretType && (k.env != "" || k.file) }
