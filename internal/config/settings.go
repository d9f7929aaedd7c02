package config

import (
	"reflect"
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
	if id == DefaultAccount {
		r.decodeEnv(v)
	}
	r.decodeInherited(v, block, own)
	return settings
}

// decodeInherited fills a struct from own and, for the keys that own lacks, from block.
// What is overridden is not evaluated, so a missing variable there spoils nothing.
func (l *loader) decodeInherited(v reflect.Value, block, own *node) {
	ownCredential := hasCredential(v, own)
	for field, value := range v.Fields() {
		key := keyOf(field)
		if key == "" {
			continue
		}
		switch inherited, given := block.get(key), own.get(key); {
		case field.Type.Kind() == reflect.Struct:
			l.decodeInherited(value, l.object(inherited), l.object(given))
		case given != nil || ownCredential && isCredential(field):
			inherited.ignore()
			l.decodeValue(given, value, field.Tag)
		default:
			l.decodeValue(inherited, value, field.Tag)
		}
	}
}

// IsOwnSetting reports whether a path inside an account leads through a field
// of the adapter's settings that is tagged as pincer's own.
func IsOwnSetting(platform *channel.Descriptor, path json5.Path) bool {
	return platform != nil && platform.NewSettings != nil && isOwn(reflect.TypeOf(platform.NewSettings()).Elem(), path)
}

func isOwn(t reflect.Type, path json5.Path) bool {
	if len(path) == 0 || t.Kind() != reflect.Struct {
		return false
	}
	for field := range t.Fields() {
		if strings.EqualFold(keyOf(field), path[0].Key) {
			return hasOption(field.Tag, "own") || isOwn(field.Type, path[1:])
		}
	}
	return false
}

// isCredential reports whether a field is one of the forms of its struct's
// main secret: the one that the environment can stand in for, or its file.
// They are inherited together, or the channel's could outrank the account's.
func isCredential(field reflect.StructField) bool {
	return field.Type == secretType && (field.Tag.Get("env") != "" || hasOption(field.Tag, "file"))
}

func hasCredential(settings reflect.Value, block *node) bool {
	for field := range settings.Fields() {
		if isCredential(field) && block.get(keyOf(field)) != nil {
			return true
		}
	}
	return false
}
