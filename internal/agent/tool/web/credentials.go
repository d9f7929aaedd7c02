package web

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"

	"pincer/internal/agent/tool"
	"pincer/internal/config"
	"pincer/internal/support/secret"
)

// refusingCredentials keeps a tool from sending out a credential in its URL or query.
func refusingCredentials(cfg *config.Config, t tool.Tool) tool.Tool {
	run := t.Run
	t.Run = func(ctx context.Context, caller *tool.Caller, arguments string) (string, error) {
		var args struct{ URL, Query string }
		_ = json.Unmarshal([]byte(arguments), &args) // the tool reports arguments that do not fit
		var known secret.Redactor
		known.Add(cfg.Secrets...)
		unescaped, _ := url.PathUnescape(args.URL) // with a broken escape, the text as written is checked
		if known.InProse(args.URL) || known.InProse(unescaped) || known.InProse(args.Query) {
			return "", errors.New("this holds a credential, so it was not sent; leave the credential out")
		}
		return run(ctx, caller, arguments)
	}
	return t
}
