package doctor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pincer/internal/config"
	"pincer/internal/intake/admit"
	"pincer/internal/intake/pairing"
	"pincer/internal/route"
	"pincer/internal/store"
)

func (e *exam) addProblem(p config.Problem) {
	place := cmp.Or(p.File, e.source.Paths.Config)
	if p.Line > 0 {
		place = fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	subject := cmp.Or(p.Path, place)
	if p.Severity == config.Unused {
		e.add("unused-key", Info, subject, p.Message, "keep it for OpenClaw, or remove it from "+place)
		return
	}
	severity := Warning
	if p.Severity == config.Fatal {
		severity = Error
	}
	e.add("config", severity, subject, p.Cause(), strings.TrimSuffix("edit "+place+": "+p.Remedy, ": "))
}

func (e *exam) checkModels() {
	for _, agent := range e.cfg.Agents.All {
		usable := slices.ContainsFunc(agent.Models, func(ref string) bool {
			_, err := e.cfg.Models.Find(ref) // the loader has given the reason
			return err == nil
		})
		if !usable {
			e.add("model", Error, "agent "+agent.ID, "it has no usable model, so it cannot answer", "set agents.defaults.model, or run: pincer onboard")
		}
	}
}

func (e *exam) checkDefaultAccounts() {
	router := route.New(e.cfg)
	for _, name := range slices.Sorted(maps.Keys(e.cfg.Channels)) {
		block := e.cfg.Channels[name]
		enabled := slices.DeleteFunc(slices.Clone(block.Accounts), func(a *config.Account) bool { return !a.Enabled })
		if _, err := router.Account(name, route.Destination{}); err != nil && len(enabled) > 1 && block.Default == "" {
			e.add("default-account", Warning, "channels."+name, "it has no default account that can run, so a send that names none fails",
				fmt.Sprintf("set channels.%s.defaultAccount to one of: %s", name, strings.Join(block.IDs(), ", ")))
		}
	}
}

func (e *exam) checkOwners() {
	hasOwner := admit.HasOwner
	// checkDatabases has named a database that cannot be read.
	_ = store.Peek(store.GatewayDB.In(e.cfg.Paths.Own()), store.GatewayDB, func(db *store.DB) error {
		book, err := pairing.Open(db)
		hasOwner = book.HasOwner
		return err
	})
	for _, account := range e.cfg.Accounts() {
		if account.Unusable == "" && !account.ListenOnly && !hasOwner(account) {
			e.add("owner", Warning, account.String(), "it has no owner, so everyone on it is a guest, without files or memory",
				fmt.Sprintf(`add "%s:<your id>" to commands.ownerAllowFrom`, account.Platform.ID))
		}
	}
}
