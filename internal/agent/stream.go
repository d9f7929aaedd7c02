package agent

import (
	"context"
	"errors"
	"strings"

	"pincer/internal/model"
)

// maxAnswer is several times what any model can write in one call.
const maxAnswer = 4 << 20

var errRunaway = errors.New("the model wrote over 4 MiB without ending its answer; set the model's maxTokens")

// complete cuts off a model that does not stop, before its answer fills the memory.
// size is how many bytes of text were streamed.
func complete(ctx context.Context, client model.Client, req model.Request, stream func(model.Delta)) (_ model.Response, size int, _ error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	response, err := client.Complete(ctx, req, func(d model.Delta) {
		size += len(d.Text)
		if size > maxAnswer {
			cancel()
		} else {
			stream(d)
		}
	})
	if max(size, len(response.Text)) > maxAnswer {
		return model.Response{}, size, errRunaway
	}
	return response, size, err
}

// watch follows a stream, and holds back what is reasoning or may yet turn out to be silence.
func watch(progress func(Stage, string)) func(model.Delta) {
	if progress == nil {
		return func(model.Delta) {}
	}
	var text strings.Builder
	var shown bool
	return func(d model.Delta) {
		text.WriteString(d.Text)
		// While a reasoning block is open, only the end of a tag can change anything.
		inBlock := strings.HasPrefix(text.String(), "<") && !strings.Contains(text.String()[max(0, text.Len()-len(d.Text)-64):], ">")
		shown = shown || !inBlock && willBeShown(text.String())
		if !shown {
			progress(Thinking, "")
		} else if d.Text != "" {
			progress(Writing, text.String())
		}
	}
}
