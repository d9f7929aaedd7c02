package media

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"pincer/internal/chat"
	"pincer/internal/support/clip"
)

// InboxDir is where in a workspace the files that owners send are kept.
const InboxDir = "media/inbound"

const (
	inboxBytes = 1 << 30
	inboxFiles = 1000
	nameChars  = 40
	// A name starts with marks of its session, its message and its sender, by which it is found again, and one of the file.
	markDigits = 8
	shortMark  = 4
	anyMark    = "[0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f]"
	anyFile    = "????????-*"
)

// An Inbox is the files that are kept in the workspace at this path. It leaves alone any that it did not name.
type Inbox string

func mark(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:])[:markDigits]
}

func messageMark(from chat.Address, id string) string {
	return mark(from.Channel, from.Account, from.Chat, id)
}

// A Source is the message that a file came with.
type Source struct {
	Chat       chat.Address
	ID, Sender string
}

// Keep stores an attachment, and returns its path in the workspace.
func (in Inbox) Keep(session chat.SessionKey, from Source, a chat.Attachment, data io.Reader) (string, error) {
	if err := os.MkdirAll(string(in), 0o700); err != nil {
		return "", err
	}
	root, err := os.OpenRoot(string(in))
	if err != nil {
		return "", err
	}
	defer root.Close()
	if err := root.MkdirAll(InboxDir, 0o700); err != nil {
		return "", err
	}
	// A workspace is often a repository, which must not take these in.
	if err := create(root, InboxDir+"/.gitignore", strings.NewReader("*\n")); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	prefix := InboxDir + "/" + mark(string(session)) + "-" + messageMark(from.Chat, from.ID) + "-" + mark(from.Sender)[:shortMark] + mark(a.Ref)[:shortMark] + "-"
	name, temp := prefix+safeName(a), prefix+rand.Text()
	err = create(root, temp, data)
	if err == nil {
		err = root.Rename(temp, name)
	}
	if err != nil {
		_ = root.Remove(temp) // the first error says more
		return "", err
	}
	return name, in.Sweep(0)
}

func create(root *os.Root, name string, data io.Reader) error {
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, data)
	return cmp.Or(err, file.Close())
}

// safeName returns a name that needs no quotes in a shell, with an extension that says the type.
func safeName(a chat.Attachment) string {
	name := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, a.Name)
	extension := clip.Chars(path.Ext(name), 10)
	stem := clip.Chars(strings.Trim(strings.TrimSuffix(name, path.Ext(name)), "._"), nameChars)
	if t, known := declaredType(a); known && len(extension) <= 1 {
		extension = "." + strings.Fields(t.extensions)[0]
	}
	return cmp.Or(stem, string(a.Kind), "file") + strings.TrimSuffix(extension, ".")
}

// RemoveMessage removes the files of the message that a deletion withdraws.
func (in Inbox) RemoveMessage(deletion *chat.Inbound) error {
	deleter := deletion.Sender
	return in.remove(anyMark+"-"+messageMark(deletion.Origin, deletion.ID), func(file fs.FileInfo) bool {
		sentBy := func(id string) bool { return strings.HasPrefix(file.Name()[2*(markDigits+1):], mark(id)[:shortMark]) }
		// A quoted message's sender may be unknown. Its file is then better lost than kept.
		return deleter.ID == "" || sentBy("") || sentBy(deleter.ID) || slices.ContainsFunc(deleter.Aliases, sentBy)
	})
}

// RemoveSession removes the files of a session.
func (in Inbox) RemoveSession(session chat.SessionKey) error {
	return in.remove(mark(string(session))+"-"+anyMark, func(fs.FileInfo) bool { return true })
}

// Sweep removes the oldest files beyond the caps and, unless lifetime is 0, those older than that.
func (in Inbox) Sweep(lifetime time.Duration) error {
	var files, size int64
	return in.remove(anyMark+"-"+anyMark, func(file fs.FileInfo) bool {
		files, size = files+1, size+file.Size()
		return files > inboxFiles || files > 1 && size > inboxBytes || lifetime > 0 && time.Since(file.ModTime()) > lifetime
	})
}

// remove offers pick the files whose marks match, the newest first.
func (in Inbox) remove(marks string, pick func(fs.FileInfo) bool) error {
	root, err := os.OpenRoot(string(in))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer root.Close()
	names, err := fs.Glob(root.FS(), InboxDir+"/"+marks+"-"+anyFile)
	var files []fs.FileInfo
	for _, name := range names {
		if info, err := root.Lstat(name); err == nil && info.Mode().IsRegular() {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, file := range files {
		if !pick(file) {
			continue
		}
		if failure := root.Remove(InboxDir + "/" + file.Name()); !errors.Is(failure, fs.ErrNotExist) {
			err = errors.Join(err, failure)
		}
	}
	return err
}
