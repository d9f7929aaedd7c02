package setup

import (
	"fmt"
	"strings"

	"pincer/internal/channel"
	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/config/configedit"
)

// AddOwner returns the change that makes a sender an owner, and lets them write to an account.
func AddOwner(platform *channel.Descriptor, accountID, sender string) configedit.Change {
	return func(d *configedit.Draft) error {
		entry, _ := platform.TrimPrefix(sender)
		id, ok := platform.SenderID(entry)
		if !ok || strings.Contains(id, config.Wildcard) {
			return fmt.Errorf("%q is not one sender's id on %s; leave it out, write to the account, and \"pincer pairing list\" will show yours", sender, platform.Label)
		}
		cfg, err := d.Load()
		if err != nil {
			return err
		}
		account, person := cfg.Account(platform.ID, accountID), chat.Person{ID: id}
		if !account.Owners.Names(person) {
			if err := d.Append("commands.ownerAllowFrom", platform.ID+":"+id); err != nil {
				return err
			}
		}
		if account.AllowFrom.Admits(person) {
			return nil
		} else if account.AllowFrom != nil {
			return d.Append(account.AllowFrom.Path, id)
		}
		return d.Append(account.Path+".allowFrom", id)
	}
}
