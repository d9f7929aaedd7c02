package markup_test

import (
	"slices"
	"strings"
	"testing"

	"pincer/internal/channel/markup"
)

func outline(nodes []markup.Node) string {
	var text strings.Builder
	for _, n := range nodes {
		if n.Tag == "" {
			text.WriteString(n.Text)
		} else {
			text.WriteString("{" + strings.Join(strings.Fields(n.Tag+" "+n.Detail+" "+n.Href), " ") + "|" + n.Text + outline(n.Children) + "}")
		}
	}
	return text.String()
}

func TestTreeKeepsStructureAndOnlySafeLinks(t *testing.T) {
	for markdown, want := range map[string]string{
		"# A\n\n**b** *c* ~~d~~ `e`":              "{h1|A}{p|{strong|b} {em|c} {del|d} {code|e}}",
		"3. a\n4. [x] b":                          "{ol 3|{li|{span|a}}{li|{span|☑ b}}}",
		"\\\na":                                   "{p|\na}",
		"- a\n\n- b":                              "{ul|{li|{p|a}}{li|{p|b}}}",
		"```go\nif a < b {\n":                     "{pre go|if a < b {}",
		"a|b\n-|-:\n1|2":                          "{table|{tr|{th none|a}{th right|b}}{tr|{td none|1}{td right|2}}}",
		"<q>a</q> &amp; <std::string> z":          "{p|<q>a</q> & <std::string> z}",
		"[a](https://example.com) [](mailto:b@c)": "{p|{a https://example.com|a} {a mailto:b@c|mailto:b@c}}",
		"![a](http://example.com/a.png)":          "{p|{a image http://example.com/a.png|a}}",
		"[a](JavaScript:b) [c](//d) ![e](data:f)": "{p|a (JavaScript:b) c (//d) e (data:f)}",
	} {
		if got := outline(markup.Tree(markdown)); got != want {
			t.Errorf("%q gives %s, want %s", markdown, got, want)
		}
	}
}

func FuzzTreeLinksOnlyToTheWebAndMail(f *testing.F) {
	f.Add("[a](java&#115;cript:b) [![c](http://d)](https://e) <f:g>")
	f.Fuzz(func(t *testing.T, markdown string) {
		for nodes := markup.Tree(markdown); len(nodes) > 0; nodes = append(nodes[1:], nodes[0].Children...) {
			scheme, _, _ := strings.Cut(strings.ToLower(nodes[0].Href), ":")
			if nodes[0].Tag == "a" && !slices.Contains([]string{"http", "https", "mailto"}, scheme) {
				t.Fatalf("%q links to %q", markdown, nodes[0].Href)
			}
		}
	})
}
