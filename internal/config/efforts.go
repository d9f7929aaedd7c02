package config

import (
	"slices"
)

// NoEffort is the reasoning effort that switches reasoning off.
const NoEffort = "none"

// The sets of reasoning efforts that models take, least first.
var (
	effortScale = []string{NoEffort, "minimal", "low", "medium", "high", "xhigh", "max"}
	lowToHigh   = []string{"low", "medium", "high"}
	noneToHigh  = []string{NoEffort, "low", "medium", "high"}
	noneToXHigh = []string{NoEffort, "low", "medium", "high", "xhigh"}
	noneToMax   = []string{NoEffort, "low", "medium", "high", "xhigh", "max"}
	allButXHigh = []string{NoEffort, "low", "medium", "high", "max"}
	noneOrHigh  = []string{NoEffort, "high"}
)

// Effort turns one of ThinkingLevels into the most effort that the model takes
// without exceeding it, or else the least. Only "off" gives NoEffort. The result
// is empty if the choice is left to the model.
func (m Model) Effort(level string) string {
	switch {
	case len(m.Efforts) == 0 || level == "" || level == "adaptive":
		return ""
	case level == "off" && m.mayNotReason:
		return ""
	case level == "off":
		return m.Efforts[0]
	case level == "ultra":
		level = "max"
	}
	chosen := NoEffort
	for _, effort := range m.Efforts {
		if chosen == NoEffort || slices.Index(effortScale, effort) <= slices.Index(effortScale, level) {
			chosen = effort
		}
	}
	return chosen
}
