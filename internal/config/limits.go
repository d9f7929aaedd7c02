package config

// Limits bound what an agent may spend.
type Limits struct {
	// Steps is how many model calls one turn may make.
	Steps int `config:"maxSteps"`
	// DailyTokens and GuestDailyTokens are for the whole agent and for each guest. Zero is no limit.
	DailyTokens      int `config:"dailyTokens"`
	GuestDailyTokens int `config:"guestDailyTokens"`
}

func (l *loader) limits(nodes agentNodes) Limits {
	limits := Limits{Steps: 30}
	for _, layer := range []*node{nodes.defaults, nodes.own} {
		n := layer.get("limits")
		if l.decode(n, &limits); limits.Steps == 0 {
			l.fail(n, "maxSteps must be at least 1")
			break
		}
	}
	return limits
}
