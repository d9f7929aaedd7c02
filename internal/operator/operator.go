// Package operator is what a person at the controls can ask of a gateway, as
// one table of methods. The packages below it are the ways to reach that table.
package operator

import (
	"time"

	"pincer/internal/config"
	"pincer/internal/gateway"
	"pincer/internal/operator/view"
)

// An Operator carries out the methods on one gateway.
type Operator struct {
	*gateway.Gateway
	Source  config.Source
	Version string
	Started time.Time
}

// New returns the operator of a gateway whose config came from source.
func New(g *gateway.Gateway, source config.Source, version string) *Operator {
	return &Operator{g, source, version, time.Now()}
}

// View returns a reader of the sessions and their transcripts.
func (op *Operator) View() view.Reader {
	return view.Reader{Config: op.Config(), Open: op.Agents, Redactor: op.Redactor}
}

// None is the parameters or the result of a method that has none.
type None = struct{}

// An ID names a delivery or a cron job.
type ID struct{ ID string }

type object = map[string]any
