package whatsapp

import (
	"crypto/hkdf"
	"crypto/sha256"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	waBinary "go.mau.fi/whatsmeow/binary"
	"go.mau.fi/whatsmeow/proto/waCommon"
	"go.mau.fi/whatsmeow/proto/waE2E"
	"go.mau.fi/whatsmeow/types"
	"go.mau.fi/whatsmeow/util/gcmutil"
	"google.golang.org/protobuf/proto"

	"pincer/internal/channel"
	"pincer/internal/channel/channeltest"
	"pincer/internal/channel/whatsapp/whatsapptest"
	"pincer/internal/chat"
	"pincer/internal/support/disk"
)

func TestOnePersonHoweverTheyAreAddressed(t *testing.T) {
	t.Parallel()
	f := newConnected(t)
	old := f.server.Group("Old", f.owner, f.ada)
	old.AddressByNumber()
	want := chat.Person{ID: "+15550100002", Aliases: []string{"900000000000002@lid"}, Name: "Ada"}
	check := func(from *whatsapptest.Person, in whatsapptest.Chat) {
		t.Helper()
		from.Say(in, "hello")
		msg := f.next("hello")
		if diff := cmp.Diff(want, msg.Sender); diff != "" {
			t.Error(diff)
		}
		if !msg.InGroup() && (msg.Origin.Chat != want.ID || !slices.Equal(msg.PeerIDs(), []string{want.Aliases[0], want.ID})) {
			t.Errorf("the chat is %q, and its peer %q", msg.Origin.Chat, msg.PeerIDs())
		}
	}
	check(f.ada.OnDevice(1), f.owner)
	f.ada.HideNumber(true)
	check(f.ada.OnDevice(7), f.owner)
	check(f.ada, f.family)
	check(f.ada, old)
	f.ada.AddressByNumber()
	check(f.ada, f.owner)
}

func TestARedeliveryIsTheSameEventThoughTheNumberIsKnownByThen(t *testing.T) {
	t.Parallel()
	for _, inGroup := range []bool{false, true} {
		f := newConnected(t)
		var in whatsapptest.Chat = f.owner
		if inGroup {
			in = f.family
		}
		f.ada.HideNumber(true)
		refusal := f.host.RefuseNext()
		f.ada.Say(in, "hello")
		first := refusal.Wait()[0]
		if diff := cmp.Diff(chat.Person{ID: f.ada.LID(), Name: "Ada"}, first.Sender); diff != "" {
			t.Error(diff)
		}
		_ = f.run.Wait()

		db, err := openDatabase(t.Context(), f.account.Dir, f.account.Log)
		f.check(err)
		f.check(db.device.LIDs.PutLIDMapping(t.Context(), f.ada.JID(), parseUser(f.ada.Number()).jid()))
		db.close()
		f.connect()
		again := f.next("hello")
		if again.Sender.ID != f.ada.Number() || again.EventID != first.EventID || again.Origin != first.Origin {
			t.Errorf("came again as %+v, first as %+v", again, first)
		}
		f.say(again.Origin.Chat, "reachable")
	}
}

func TestAMemberCannotUseUpAnothersID(t *testing.T) {
	t.Parallel()
	f := newConnected(t)
	bob := f.server.Person("Bob", "+15550100003")
	f.family.Add(bob)
	first := f.hear(f.family, "mine")
	bob.SendWithID(f.family, first.ID, whatsapptest.Text("mine too", nil))
	if second := f.next("mine too"); second.EventID == first.EventID {
		t.Errorf("both have the EventID %q", first.EventID)
	}
}

func TestTheOwnersOwnMessagesAreFactsAndOursAreEchoes(t *testing.T) {
	t.Parallel()
	f := newConnected(t)
	for peer, in := range map[string]whatsapptest.Chat{f.owner.Number(): f.owner, f.ada.Number(): f.ada, f.family.ID(): f.family} {
		f.owner.Say(in, "Done.")
		if msg := f.next("Done."); msg.Echo || msg.Sender.ID != f.owner.Number() || msg.Peer.ID != peer || msg.Origin.Chat != peer {
			t.Errorf("to %s: %+v", peer, msg)
		}
	}

	f.check(f.adapter.Send(t.Context(), outbound(f.owner.Number(), "Done.")))
	reply := f.owner.Next()
	f.restart()
	f.owner.SendWithID(f.owner, reply.ID, whatsapptest.Text("*Done*", nil))
	if msg := f.next("*Done*"); !msg.Echo {
		t.Errorf("our own id is no echo: %+v", msg)
	}
	f.ada.SendWithID(f.owner, reply.ID, reply.Message)
	if msg := f.next("Done."); msg.Echo {
		t.Errorf("another's message is an echo: %+v", msg)
	}
}

func TestHistoryGivesNumbersAndNoMessages(t *testing.T) {
	t.Parallel()
	f := newConnected(t)
	f.ada.HideNumber(true)
	id := f.owner.Send(f.owner, whatsapptest.History(f.ada, "days old"))
	f.device.WaitSent("receipt", "type", "hist_sync", "id", id)
	if msg := f.hear(f.owner, "new"); msg.Sender.ID != f.ada.Number() {
		t.Errorf("the sender is %+v", msg.Sender)
	}
}

func TestWhatCannotBeReadIsAcknowledgedAndPassedOver(t *testing.T) {
	t.Parallel()
	f := newConnected(t)
	f.ada.Send(f.family, &waE2E.Message{ReactionMessage: &waE2E.ReactionMessage{Text: new("👍")}})
	f.hear(f.family, "after a reaction")
	if strings.Contains(f.log.String(), "WARN") {
		t.Error("ordinary traffic gave a warning")
	}
	f.ada.Send(f.family, &waE2E.Message{OrderMessage: &waE2E.OrderMessage{}})
	f.ada.Say(f.family, strings.Repeat("x", maxText+1))
	f.hear(f.family, "after the rest")
	f.waitLog("orderMessage")
	f.waitLog("longer than the limit")
	f.device.WaitDrained()
}

func TestChannelPostsAreReported(t *testing.T) {
	t.Parallel()
	f := newConnected(t)
	from := types.NewJID("120363000000000009", types.NewsletterServer)
	post, _ := proto.Marshal(whatsapptest.Text("news", nil))
	f.device.Inject(waBinary.Node{
		Tag: "message", Attrs: waBinary.Attrs{"from": from, "id": "3A01", "t": 1},
		Content: []waBinary.Node{{Tag: "plaintext", Content: post}},
	})
	msg := f.next("news")
	if msg.Peer != (chat.Peer{Kind: chat.Channel, ID: from.String()}) {
		t.Errorf("Peer = %+v", msg.Peer)
	}
	f.check(f.adapter.Send(t.Context(), outbound(msg.Origin.Chat, "more news")))
}

func TestEditsPlainAndSealed(t *testing.T) {
	t.Parallel()
	f := newConnected(t)
	secret := make([]byte, 32)
	id := f.ada.Send(f.family, &waE2E.Message{Conversation: new("at 5"), MessageContextInfo: &waE2E.MessageContextInfo{MessageSecret: secret}})
	f.ada.Send(f.family, whatsapptest.Edit(id, "at 6"))

	plain, _ := proto.Marshal(whatsapptest.Edit(id, "at 7").GetEditedMessage().GetMessage())
	key, _ := hkdf.Key(sha256.New, secret, nil, id+f.ada.LID()+f.ada.LID()+"Message Edit", 32)
	sealed, err := gcmutil.Encrypt(key, secret[:12], plain, nil)
	f.check(err)
	f.ada.Send(f.family, &waE2E.Message{SecretEncryptedMessage: &waE2E.SecretEncryptedMessage{
		SecretEncType:    waE2E.SecretEncryptedMessage_MESSAGE_EDIT.Enum(),
		TargetMessageKey: &waCommon.MessageKey{FromMe: new(true), ID: &id}, EncIV: secret[:12], EncPayload: sealed,
	}})

	seen := map[string]bool{f.next("at 5").EventID: true}
	for _, text := range []string{"at 6", "at 7"} {
		edit := f.next(text)
		if !edit.Edited || edit.ID != id || seen[edit.EventID] {
			t.Errorf("the edit is %+v", edit)
		}
		seen[edit.EventID] = true
	}
}

func TestEditedCaptionNamesItsPhotoHoweverItIsPacked(t *testing.T) {
	t.Parallel()
	f := newConnected(t)
	secret := make([]byte, 32)
	photo := f.ada.Photo("image/jpeg", []byte("pixel"), "old")
	photo.MessageContextInfo = &waE2E.MessageContextInfo{MessageSecret: secret}
	id := f.ada.Send(f.family, photo)
	original := f.next("old")
	seal := func(m *waE2E.Message) *waE2E.Message {
		plain, _ := proto.Marshal(m)
		key, _ := hkdf.Key(sha256.New, secret, nil, id+f.ada.LID()+f.ada.LID()+"Message Edit", 32)
		sealed, err := gcmutil.Encrypt(key, secret[:12], plain, nil)
		f.check(err)
		return &waE2E.Message{SecretEncryptedMessage: &waE2E.SecretEncryptedMessage{
			SecretEncType:    waE2E.SecretEncryptedMessage_MESSAGE_EDIT.Enum(),
			TargetMessageKey: &waCommon.MessageKey{FromMe: new(true), ID: &id}, EncIV: secret[:12], EncPayload: sealed,
		}}
	}
	caption := &waE2E.Message{ImageMessage: &waE2E.ImageMessage{Caption: new("new")}}
	whole := whatsapptest.Replace(id, caption)
	for _, packed := range []*waE2E.Message{whole, seal(caption), seal(whole), wrapped(3, seal(caption))} {
		f.ada.Send(f.family, packed)
		edit := f.next("new")
		channeltest.WantEqual(t, []any{edit.Edited, edit.ID, edit.Origin, edit.Peer, edit.Sender}, []any{true, id, original.Origin, original.Peer, original.Sender})
	}
}

func TestRevokeByTheSenderOrAnAdminIsADeletion(t *testing.T) {
	t.Parallel()
	f := newConnected(t)
	for _, in := range []whatsapptest.Chat{f.owner, f.family} {
		original := f.hear(in, "oops")
		f.ada.Send(in, whatsapptest.Revoke(original.ID, nil))
		channeltest.WantDeletion(t, f.host.Next(), original)
	}
	original := f.hear(f.family, "spam")
	f.owner.Send(f.family, whatsapptest.Revoke(original.ID, f.ada))
	channeltest.WantDeletion(t, f.host.Next(), original)

	f.owner.Say(f.family, "the rules")
	original = f.next("the rules")
	f.ada.Send(f.family, whatsapptest.Revoke(original.ID, f.owner))
	forged := f.host.Next()
	channeltest.WantEqual(t, forged.Withdraws(&original), false)
}

func TestOnlyAForwardIsMarkedAsOne(t *testing.T) {
	t.Parallel()
	f := newConnected(t)
	f.ada.Send(f.owner, whatsapptest.Forward("/reset"))
	channeltest.WantEqual(t, []bool{f.next("/reset").Forwarded, f.hear(f.owner, "/reset").Forwarded}, []bool{true, false})
}

func TestAPhotoCanBeFetchedAfterARestart(t *testing.T) {
	t.Parallel()
	f := newConnected(t)
	data := strings.Repeat("pixel", 20_000)
	f.ada.Send(f.family, f.ada.Photo("image/jpeg", []byte(data), "look"))
	photo := f.next("look").Attachments[0]
	if photo.Kind != chat.Image || photo.MIME != "image/jpeg" || photo.Size != int64(len(data)) {
		t.Errorf("the attachment is %+v", photo)
	}
	f.restart()
	file, err := f.adapter.Fetch(t.Context(), photo)
	f.check(err)
	if got, err := io.ReadAll(file); err != nil || string(got) != data {
		t.Errorf("read %d bytes, %v", len(got), err)
	}
	f.check(file.Close())

	understated := photo
	understated.Size = 100
	f.wantFile(understated, data)
	f.server.ExpireMedia()
	_, err = f.adapter.Fetch(t.Context(), photo)
	f.wantFailure(err, channel.Permanent, "410", "")
	_, err = f.adapter.Fetch(t.Context(), chat.Attachment{Ref: "{}"})
	f.wantFailure(err, channel.Permanent, "no address", "")
	if left, _ := filepath.Glob(filepath.Join(f.account.Dir, "download*")); left != nil {
		t.Errorf("left behind: %v", left)
	}
}

func TestGroupDetailsFollowChangesWithOneRequest(t *testing.T) {
	t.Parallel()
	f := newConnected(t)
	bob := f.server.Person("Bob", "+15550100003")
	f.say(f.family.ID(), "hello")
	if msg := f.hear(f.family, "one"); msg.Subject != "Family" {
		t.Errorf("Subject = %q", msg.Subject)
	}
	f.family.Rename("Holiday")
	f.family.Add(bob)
	f.family.Remove(f.ada)
	bob.Say(f.family, "two")
	msg := f.next("two")
	info, err := f.adapter.GroupInfo(t.Context(), msg.Origin)
	f.check(err)
	want := chat.GroupInfo{Subject: "Holiday", Members: []chat.Person{
		{ID: f.owner.Number(), Aliases: []string{f.owner.LID()}},
		{ID: bob.Number(), Aliases: []string{bob.LID()}, Name: "Bob"},
	}}
	if diff := cmp.Diff(want, info); diff != "" || msg.Subject != "Holiday" || f.groupRequests() != 1 {
		t.Errorf("Subject = %q after %d requests\n%s", msg.Subject, f.groupRequests(), diff)
	}
}

func TestAGroupWithoutDetailsStillDeliversAndIsAskedAboutLater(t *testing.T) {
	t.Parallel()
	inBubble(t, func(t testing.TB) {
		f := newConnected(t)
		f.family.WithholdDetails(true)
		f.hear(f.family, "one")
		msg := f.hear(f.family, "two")
		if _, err := f.adapter.GroupInfo(t.Context(), msg.Origin); err == nil || msg.Subject != "" || f.groupRequests() != 1 {
			t.Errorf("Subject = %q after %d requests, error %v", msg.Subject, f.groupRequests(), err)
		}
		f.waitLog("details are not available")
		f.family.WithholdDetails(false)
		<-time.After(2 * groupRetry)
		_, err := f.adapter.GroupInfo(t.Context(), msg.Origin)
		f.check(err)
		if msg := f.hear(f.family, "three"); msg.Subject != "Family" {
			t.Errorf("Subject = %q", msg.Subject)
		}
	})
}

func TestADamagedDatabaseIsReportedAndKept(t *testing.T) {
	t.Parallel()
	f := newUnlinked(t)
	path := filepath.Join(f.account.Dir, databaseName)
	f.check(disk.Create(path))
	f.check(os.WriteFile(path, []byte(strings.Repeat("rubbish", 1000)), 0o600))
	f.wantFailure(f.adapter.Run(t.Context(), f.host), channel.Temporary, path, "")
	if !hasDatabase(f.account.Dir) {
		t.Error("the file is gone")
	}
}

func TestAnEditThatThePhonePassesOnIsStillAnEdit(t *testing.T) {
	t.Parallel()
	f := newConnected(t)
	original := f.hear(f.owner, "at five")
	f.device.Inject(waBinary.Node{
		Tag: "message", Attrs: waBinary.Attrs{"from": f.ada.JID(), "id": "3A01", "t": 1},
		Content: []waBinary.Node{{Tag: "unavailable", Attrs: waBinary.Attrs{"type": ""}}},
	})
	f.owner.PassOn(whatsapptest.Edit(original.ID, "at six"))
	if edit := f.next("at six"); !edit.Edited || edit.ID != original.ID || edit.EventID == original.EventID {
		t.Errorf("got %+v after %+v", edit, original)
	}
}

func TestAnEditedCaptionOfAnHDPhotoIsOneEdit(t *testing.T) {
	t.Parallel()
	f := newConnected(t)
	photo := func(caption string) *waE2E.Message { return f.ada.Photo("image/jpeg", []byte("pixel"), caption) }
	id := f.ada.Send(f.owner, photo("before"))
	f.next("before")
	sharp := whatsapptest.Child(id, waE2E.MessageAssociation_HD_IMAGE_DUAL_UPLOAD, photo("before"))
	second := whatsapptest.Replace(f.ada.Send(f.owner, sharp), &waE2E.Message{AssociatedChildMessage: &waE2E.FutureProofMessage{Message: photo("after")}})
	second.MessageContextInfo = sharp.MessageContextInfo
	f.ada.Send(f.owner, whatsapptest.Replace(id, photo("after")))
	f.ada.Send(f.owner, second)
	channeltest.WantEqual(t, f.next("after").ID, id)
	f.hear(f.owner, "end")
}
