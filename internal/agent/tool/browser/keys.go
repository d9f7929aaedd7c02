package browser

import (
	"context"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"
)

const shift = 8

// A key is one press, with the modifiers that are held as DevTools' bits.
type key struct {
	name, code, text  string
	number, modifiers int
}

var errKey = errors.New("give a key such as Enter, Tab, Escape, ArrowDown, PageDown, a or Control+a")

func modifierBits(names []string) (bits int, _ error) {
	for _, name := range names {
		bit := map[string]int{"alt": 1, "control": 2, "ctrl": 2, "controlormeta": 2, "meta": 4, "cmd": 4, "shift": shift}[strings.ToLower(name)]
		if bit == 0 {
			return 0, errors.New("the modifiers are Alt, Control, Meta and Shift")
		}
		bits |= bit
	}
	return bits, nil
}

func parseKey(text string) (k key, err error) {
	var held []string
	for {
		modifier, rest, _ := strings.Cut(text, "+")
		if rest == "" {
			break
		}
		held, text = append(held, modifier), rest
	}
	if r, size := utf8.DecodeRuneInString(text); size > 0 && size == len(text) {
		k = keyFor(r)
	} else {
		k = namedKey(text)
	}
	if k.name == "" {
		return k, errKey
	}
	k.modifiers, err = modifierBits(held)
	if k.modifiers&^shift != 0 {
		k.text = ""
	} else if k.modifiers == shift {
		k.text = strings.ToUpper(k.text)
	}
	return k, err
}

func namedKey(name string) key {
	name = strings.ToLower(name)
	if usual := map[string]string{"esc": "escape", "return": "enter", "del": "delete"}[name]; usual != "" {
		name = usual
	} else if name == "space" {
		return keyFor(' ')
	}
	for known, number := range map[string]int{
		"Backspace": 8, "Tab": 9, "Enter": 13, "Escape": 27, "PageUp": 33, "PageDown": 34, "End": 35, "Home": 36,
		"ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40, "Delete": 46,
	} {
		if strings.ToLower(known) == name {
			return key{name: known, code: known, number: number, text: map[string]string{"Enter": "\r"}[known]}
		}
	}
	return key{}
}

func keyFor(r rune) key {
	k, upper := key{name: string(r), text: string(r)}, unicode.ToUpper(r)
	switch {
	case r == '\n':
		return namedKey("Enter")
	case r == ' ':
		k.code, k.number = "Space", ' '
	case upper >= 'A' && upper <= 'Z':
		k.code, k.number = "Key"+string(upper), int(upper)
	case r >= '0' && r <= '9':
		k.code, k.number = "Digit"+string(r), int(r)
	}
	return k
}

// usesClipboard reports whether a key would paste. With a window, the clipboard is the user's own.
func (k key) usesClipboard() bool { return k.code == "KeyV" && k.modifiers&^shift != 0 }

func (t *tab) press(ctx context.Context, k key) error {
	event := func(kind, text string) error {
		return t.call(ctx, t.session, "Input.dispatchKeyEvent", params{
			"type": kind, "key": k.name, "code": k.code, "text": text, "windowsVirtualKeyCode": k.number, "modifiers": k.modifiers,
		}, nil)
	}
	if err := t.checkUnmoved(ctx); err != nil {
		return err
	} else if err := event("keyDown", k.text); err != nil {
		return err
	}
	return event("keyUp", "")
}
