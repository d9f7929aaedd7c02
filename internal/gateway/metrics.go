package gateway

import "pincer/internal/store"

// Counts returns how much each agent's database holds, by agent id, and the gateway's own under "".
func (g *Gateway) Counts() (map[string]store.Counts, error) {
	own, err := store.Get(g.own, func(tx *store.Tx) (store.Counts, error) { return tx.Count(store.GatewayDB) })
	if err != nil {
		return nil, err
	}
	counts, reader := map[string]store.Counts{"": own}, g.View()
	for _, agent := range reader.Agents() {
		counts[agent.ID] = store.Counts{}
		err := reader.Read(agent, func(tx *store.Tx) (err error) {
			counts[agent.ID], err = tx.Count(store.AgentDB)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return counts, nil
}
