package channel

import "strings"

// Phone reads a number as people type it, with or without "+", spaces, dots,
// dashes or brackets, and returns it in E.164 form.
func Phone(text string) (string, bool) {
	text = strings.TrimPrefix(strings.TrimSpace(text), "tel:")
	if strings.HasPrefix(text, "-") { // a Telegram group
		return "", false
	}
	digits := []byte{'+'}
	// In "+44 (0) 20" the zero is dialled only from inside the country.
	for _, r := range strings.Replace(text, "(0)", "", 1) {
		switch {
		case '0' <= r && r <= '9':
			digits = append(digits, byte(r))
		case r == '+' && len(digits) == 1:
		case !IsPhoneSeparator(r):
			return "", false
		}
	}
	number := string(digits)
	if rest, ok := strings.CutPrefix(number, "+00"); ok { // the international call prefix
		number = "+" + rest
	}
	// No country code starts with a zero, so that marks a national number.
	if len(number) <= 3 || len(number) > 16 || number[1] == '0' || strings.HasPrefix(text, "(0)") {
		return "", false
	}
	return number, true
}

// IsPhoneSeparator reports whether r may stand between the digits of a number.
// Address books wrap numbers in direction marks, so those count too.
func IsPhoneSeparator(r rune) bool {
	return strings.ContainsRune(" .-()\u00a0\u202f\u2010\u2011\u2013\u200e\u202a\u202c\u202d", r)
}
