package route

import (
	"cmp"

	"pincer/internal/chat"
	"pincer/internal/config"
)

// Rival returns the account, if any, whose implied owner keeps account's from
// being one. Two ids on one platform are two people, and as owners of one agent
// they would share its main session and memory without anyone having said so.
func (r *Router) Rival(account *config.Account) *config.Account { return r.rivals[account] }

func (r *Router) findRivals() map[*config.Account]*config.Account {
	rivals := map[*config.Account]*config.Account{}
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
					rivals[account] = earlier
				}
			}
		}
	}
	return rivals
}
