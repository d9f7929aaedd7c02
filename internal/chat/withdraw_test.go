package chat

import "testing"

func TestWhoseMessagesADeletionReaches(t *testing.T) {
	eve := Person{ID: "eve"}
	for name, c := range map[string]struct {
		by   Person
		rank Rank
		want [3]bool // Eve's, Ann's and the account's own
	}{
		"a member":                {eve, Member, [3]bool{true, false, false}},
		"an admin":                {eve, Admin, [3]bool{true, true, true}},
		"one of unknown rank":     {eve, RankUnknown, [3]bool{true, true, true}},
		"checked by the platform": {Person{}, Member, [3]bool{true, true, true}},
	} {
		deletion := Inbound{ID: "1", Deleted: true, Sender: c.by, Rank: c.rank}
		for i, sender := range []Person{eve, {ID: "ann"}, {}} {
			if got := deletion.Withdraws(&Inbound{ID: "1", Sender: sender}); got != c.want[i] {
				t.Errorf("%s, of a message from %q: %t", name, sender.ID, got)
			}
		}
	}
}
