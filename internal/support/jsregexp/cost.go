package jsregexp

import (
	"math"
	"slices"
	"sort"
)

// untimedSteps is the work that the engine surely finishes within matchTimeout.
const untimedSteps = 2_000_000

// nestsRepetition reports whether something repeated a variable number of times
// lies inside something else that repeats. An optional part, as in (a+)?, does
// not repeat, and a fixed count, as in (a{2})+, leaves no choice to retry.
func nestsRepetition(n node, repeated bool) bool {
	nests := func(child node) bool { return nestsRepetition(child, repeated) }
	switch n := n.(type) {
	case sequence:
		return slices.ContainsFunc(n, nests)
	case alternation:
		return slices.ContainsFunc(n, nests)
	case group:
		return nests(n.body)
	case repetition:
		return repeated && n.min != n.max || nestsRepetition(n.body, repeated || n.max > 1)
	}
	return false
}

// shortestSlowText returns the text length from which a search might take more
// than untimedSteps.
func shortestSlowText(root node) int {
	return sort.Search(untimedSteps, func(length int) bool {
		return float64(length+1)*worstCost(root, length).steps > untimedSteps
	})
}

// A cost bounds the backtracking at one starting position. It is in floating
// point so that it overflows to infinity.
type cost struct {
	ways  float64 // to match, after each of which the rest of the pattern is tried
	steps float64 // to try them all
}

func worstCost(n node, textLength int) cost {
	switch n := n.(type) {
	case backreference:
		return cost{ways: 1, steps: float64(textLength + 1)}
	case sequence:
		total := cost{ways: 1, steps: 1}
		for _, term := range n {
			c := worstCost(term, textLength)
			total = cost{ways: total.ways * c.ways, steps: total.steps + total.ways*c.steps}
		}
		return total
	case alternation:
		var total cost
		for _, branch := range n {
			c := worstCost(branch, textLength)
			total = cost{ways: total.ways + c.ways, steps: total.steps + c.steps}
		}
		return total
	case group:
		return worstCost(n.body, textLength)
	case repetition:
		// Beyond the minimum, each round has to consume some text.
		rounds := float64(min(n.max, n.min+textLength+1))
		body := worstCost(n.body, textLength)
		ways := rounds + 1
		if body.ways > 1 {
			// The sum of body.ways^k for k up to rounds is less than this.
			ways = 2 * math.Pow(body.ways, rounds)
		}
		return cost{ways: ways, steps: ways * (body.steps + 1)}
	}
	return cost{ways: 1, steps: 1}
}
