package gateway

import "pincer/internal/channel"

// Links reports whether an account is one that Login links.
func (g *Gateway) Links(channelID, account string) bool {
	l := g.links.Find(channelID, account)
	if l == nil {
		return false
	}
	_, ok := l.Adapter.(channel.Linker)
	return ok
}
