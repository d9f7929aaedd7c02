package operator

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"

	"pincer/internal/store"
	"pincer/internal/support/jsonsize"
)

// A Scope is what a client may do. Each includes those before it.
type Scope string

// The scopes.
const (
	Read  Scope = "operator.read"
	Write Scope = "operator.write"
	Admin Scope = "operator.admin"
)

// Grants reports whether any of the scopes includes needed.
func Grants(scopes []Scope, needed Scope) bool {
	return slices.ContainsFunc(scopes, func(held Scope) bool { return held == needed || held == Admin || held == Write && needed == Read })
}

// A Method is the name of an entry in the table, with the types of its
// parameters, of the steps that it reports and of its result.
type Method[Params, Step, Result any] string

type entry struct {
	needs   Scope
	ordered bool
	// overAgents is set if it looks in every agent's database, and passes over a damaged one.
	overAgents bool
	run        func(op *Operator, ctx context.Context, params json.RawMessage, show func(any)) (any, error)
}

var table = map[string]*entry{}

func defineWithSteps[Params, Step, Result any](
	name string, needs Scope, run func(*Operator, context.Context, Params, func(Step)) (Result, error),
) Method[Params, Step, Result] {
	table[name] = &entry{needs: needs, run: func(op *Operator, ctx context.Context, raw json.RawMessage, show func(any)) (any, error) {
		var params Params
		if err := Decode(raw, &params); err != nil {
			return nil, err
		}
		return run(op, ctx, params, func(step Step) { show(step) })
	}}
	return Method[Params, Step, Result](name)
}

func define[Params, Result any](name string, needs Scope, run func(*Operator, context.Context, Params) (Result, error)) Method[Params, None, Result] {
	return defineWithSteps(name, needs, func(op *Operator, ctx context.Context, params Params, _ func(None)) (Result, error) {
		return run(op, ctx, params)
	})
}

func ordered[M ~string](method M) M {
	table[string(method)].ordered = true
	return method
}

func overAgents[M ~string](method M) M {
	table[string(method)].overAgents = true
	return method
}

// Omissions returns a sentence for each agent that a call of a method has had to pass over.
func (op *Operator) Omissions(name string) (sentences []string) {
	if table[name] == nil || !table[name].overAgents {
		return nil
	}
	for _, agent := range op.View().Agents() {
		if op.Agents.Damage(agent.Dir) != nil {
			sentences = append(sentences, fmt.Sprintf("Agent %s is left out, because its database is damaged; %s", agent.ID, store.SalvageRemedy))
		}
	}
	return sentences
}

// Names lists the methods.
func Names() []string { return slices.Sorted(maps.Keys(table)) }

// Needs returns the scope without which one of Names is refused.
func Needs(name string) Scope { return table[name].needs }

// Ordered reports whether a client's next request must wait for a call of the method.
func Ordered(name string) bool { return table[name] != nil && table[name].ordered }

// Call runs a method for a client that holds scopes, and passes its steps to
// show. Every way of reaching the gateway comes here. Credentials are masked in the error.
func (op *Operator) Call(ctx context.Context, name string, scopes []Scope, params json.RawMessage, show func(step any)) (result any, err error) {
	e := table[name]
	if e == nil {
		return nil, fmt.Errorf("unknown method: %.100s", name)
	} else if !Grants(scopes, e.needs) {
		return nil, fmt.Errorf("missing scope: %s", e.needs)
	}
	defer func() {
		if cause := recover(); cause != nil {
			op.Log.Error("a method panicked", "method", name, "cause", cause, "stack", string(debug.Stack()))
			result, err = nil, errors.New("an internal error; see the gateway's log")
		}
	}()
	result, err = e.run(op, ctx, params, show)
	if err != nil {
		return nil, errors.New(op.Redactor.Redact(err.Error()))
	}
	return result, nil
}

// Decode reads a client's JSON, which may be absent, and words an error without Go's names.
func Decode(raw []byte, target any) error {
	if len(raw) == 0 {
		return nil
	}
	err := jsonsize.Unmarshal(raw, target)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("invalid params: %s cannot be this %s", cmp.Or(wrong.Field, "the whole"), wrong.Value)
	} else if err != nil {
		return fmt.Errorf("invalid params: %w", err)
	}
	return nil
}
