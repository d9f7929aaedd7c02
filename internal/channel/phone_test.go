package channel_test

import (
	"testing"

	"pincer/internal/channel"
)

func TestPhone(t *testing.T) {
	for text, want := range map[string]string{
		" +1 (555) 010-0001 ":            "+15550100001",
		"tel:1.555.010.0001":             "+15550100001",
		"\u202a+1\u00a05550100001\u202c": "+15550100001",
		"0044 20 7946 0000":              "+442079460000",
		"+44 (0)20 7946 0000":            "+442079460000",
		"020 7946 0000":                  "",
		"(0)20 7946 0000":                "",
		"-1001234567890":                 "",
		"1555+0100":                      "",
		"1234567890123456":               "",
		"uuid:1234":                      "",
		"+":                              "",
		"00":                             "",
		"":                               "",
	} {
		if got, ok := channel.Phone(text); got != want || ok != (want != "") {
			t.Errorf("Phone(%q) = %q, %v; want %q", text, got, ok, want)
		}
	}
}
