package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pincer/internal/intake"
	"pincer/internal/operator"
	"pincer/internal/operator/control"
	"pincer/internal/route"
	"pincer/internal/support/textenc"
)

func (a *app) agentCommand() *cobra.Command {
	var q intake.Question
	var reply route.Destination
	var file string
	var deliver bool
	var timeout count
	cmd := command("agent -m MESSAGE", "Ask an agent something and print its answer")
	cmd.Example = `  pincer agent --model echo/echo -m "Is this wired up?"`
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if file != "" {
			if q.Text, err = readText(file); err != nil {
				return err
			}
		}
		if deliver {
			q.DeliverTo = &route.Destination{
				Channel: cmp.Or(reply.Channel, q.Peer.Channel), Account: cmp.Or(reply.Account, q.Peer.Account), Target: cmp.Or(reply.Target, q.Peer.Target),
			}
		}
		ctx := cmd.Context()
		if timeout > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeoutCause(ctx, time.Duration(timeout)*time.Second, errors.New("no answer came within --timeout"))
			defer cancel()
		}
		return a.ask(ctx, q)
	}
	flags := cmd.Flags()
	flags.StringVarP(&q.Text, "message", "m", "", "what to say")
	flags.StringVar(&file, "message-file", "", "read the message from `FILE`, or - for standard input")
	flags.StringVar(&q.Agent, "agent", "", "the agent to ask (default: the default agent)")
	flags.StringVar(&q.SessionKey, "session-key", "", "the session to continue (default: the main one)")
	flags.StringVar(&q.SessionID, "session-id", "", "the session to continue, by id")
	flags.StringVarP(&q.Peer.Target, "to", "t", "", "continue the session of this chat")
	flags.StringVar(&q.Peer.Channel, "channel", "", "the channel of --to")
	flags.StringVar(&q.Peer.Account, "account", "", "the account of --to")
	flags.StringVar(&q.Model, "model", "", "the model for this turn")
	flags.StringVar(&q.Thinking, "thinking", "", "the thinking level for this turn")
	flags.BoolVar(&deliver, "deliver", false, "also send the answer to --reply-to, --to or the session's last chat")
	flags.StringVar(&reply.Channel, "reply-channel", "", "the channel to deliver on")
	flags.StringVar(&reply.Account, "reply-account", "", "the account to deliver from")
	flags.StringVar(&reply.Target, "reply-to", "", "the target to deliver to")
	flags.Var((*grant)(&q.Grant), "trust", grantUsage)
	flags.Var(&timeout, "timeout", "give up after this many `seconds`")
	flags.Bool("local", false, "accepted for OpenClaw's sake: the turn runs here whenever no gateway does")
	cmd.MarkFlagsOneRequired("message", "message-file")
	cmd.MarkFlagsMutuallyExclusive("message", "message-file")
	return cmd
}

// readText reads a message from a file. If it is too long, the caller gets one byte over the limit, which intake refuses.
func readText(path string) (string, error) {
	file := os.Stdin
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return "", err
		}
		defer file.Close()
	}
	data, err := io.ReadAll(io.LimitReader(textenc.NewReader(file), intake.MaxText+1))
	if err != nil || len(data) > intake.MaxText {
		return string(data), err
	}
	text, valid := textenc.Decode(data)
	if !valid {
		return "", fmt.Errorf("%s is not UTF-8 text; save it as UTF-8", file.Name())
	}
	return text, nil
}

func (a *app) ask(ctx context.Context, q intake.Question) error {
	started := time.Now()
	result, err := control.Call(ctx, a.client(), operator.Ask, q)
	if err != nil {
		return err
	}
	if a.asJSON {
		payloads := []map[string]any{}
		if result.Text != "" {
			payloads = append(payloads, map[string]any{"text": result.Text, "mediaUrl": nil})
		}
		provider, model, _ := strings.Cut(result.Model, "/")
		run := map[string]any{"payloads": payloads, "meta": map[string]any{
			"durationMs": time.Since(started).Milliseconds(), "delivery": result.Delivery,
			"agentMeta": map[string]any{
				"agentId": result.AgentID, "sessionKey": result.SessionKey, "sessionId": result.SessionID, "provider": provider, "model": model,
				"usage": map[string]int{"input": result.InputTokens, "output": result.OutputTokens},
			},
		}}
		// OpenClaw nests the run under "result" only when its gateway ran it. Scripts may expect either.
		err = a.printJSON(map[string]any{"status": "ok", "payloads": payloads, "meta": run["meta"], "result": run})
	} else if result.Text != "" {
		a.printf("%s\n", printable(result.Text))
	}
	return errors.Join(err, undelivered(result.Delivery))
}
