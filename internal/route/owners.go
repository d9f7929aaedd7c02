package route

import (
	"cmp"

	"pincer/internal/chat"
	"pincer/internal/config"
)

// OwnerConflict returns the account, if any, that gives the same agent a different
// owner first. Two ids on one platform are two people. If both were owners they
// would share the agent's main session and memory without anyone having said so.
func (r *Router) OwnerConflict(account *config.Account) *config.Account {
	return r.ownerConflicts[account]
}

func (r *Router) findOwnerConflicts() map[*config.Account]*config.Account {
	ownerConflicts := map[*config.Account]*config.Account{}
	first := map[agentChannel]*config.Account{}
	// A channel's default account has the first claim.
	for _, defaults := range []bool{true, false} {
		for _, account := range r.cfg.Accounts() {
			channel, owner := account.Platform.ID, account.AllowFrom.Sole()
			isDefault := account.ID == cmp.Or(r.cfg.Channels[channel].Default, config.DefaultAccount)
			if isDefault != defaults || account.Owners != nil || owner == "" || account.Platform.LocalIDs {
				continue
			}
			msg := chat.Inbound{Origin: chat.Address{Channel: channel, Account: account.ID}, Peer: chat.Peer{Kind: chat.Direct, ID: owner}}
			for _, target := range r.Route(&msg, true).Targets {
				claim := agentChannel{target.Agent, channel}
				if earlier := first[claim]; earlier == nil {
					first[claim] = account
				} else if earlier.AllowFrom.Sole() != owner {
					ownerConflicts[account] = earlier
				}
			}
		}
	}
	return ownerConflicts
}
