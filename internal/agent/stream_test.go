package agent

import (
	"strings"
	"testing"

	"pincer/internal/config"
	"pincer/internal/model"
)

// follow streams text by the byte, and returns the response and each text that was to be shown.
func follow(r *Runner, text string) (response model.Response, shown []string) {
	w := r.watch(config.Model{Provider: &config.Provider{}}, func(stage Stage, text string) {
		if stage == Writing {
			shown = append(shown, text)
		}
	})
	for piece := range strings.SplitSeq(text, "") {
		w.add(model.Delta{Text: piece})
	}
	response.Text = text
	w.finish(&response, []model.Tool{{Name: "read"}})
	return response, shown
}

func TestACallWrittenAsTextIsMadeAndNotStreamed(t *testing.T) {
	response, shown := follow(&Runner{}, `Ok<tool_call>{"name":"read","arguments":{"path":"a"}}</tool_call>`)
	if len(response.Calls) != 1 || response.Calls[0].Arguments != `{"path":"a"}` || strings.Join(shown, "|") != "O|Ok" {
		t.Errorf("got %+v, and showed %q", response, shown)
	}
}

func TestUnopenedReasoningIsHeldBackOnceAModelIsKnownForIt(t *testing.T) {
	var r Runner
	follow(&r, "plan</think>Yes")
	response, shown := follow(&r, "plan</think>Yes")
	if response.Text != "Yes" || strings.Join(shown, "|") != "Ye|Yes" {
		t.Errorf("got %+v, and showed %q", response, shown)
	}
}
