package imessage

import (
	"context"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"pincer/internal/channel"
	"pincer/internal/channel/wire"
	"pincer/internal/chat"
)

const filesAreRemote = "files cannot be passed to or from the Mac that remoteHost names"

func (a *adapter) Fetch(_ context.Context, attachment chat.Attachment) (io.ReadCloser, error) {
	switch {
	case !a.settings.IncludeAttachments:
		return nil, channel.Permanent.Errorf("attachments are not read unless includeAttachments is set")
	case a.settings.RemoteHost != "":
		return nil, channel.Permanent.Errorf(filesAreRemote)
	}
	for _, pattern := range a.settings.AttachmentRoots {
		if dir, name, ok := cutRoot(attachment.Ref, wire.ExpandHome(pattern)); ok {
			return openRegular(dir, name)
		}
	}
	return nil, channel.Permanent.Errorf("the file is outside attachmentRoots")
}

// cutRoot splits a path below a directory that matches pattern, in which "*" is any one name.
func cutRoot(file, pattern string) (dir, name string, ok bool) {
	steps, root := strings.Split(path.Clean(file), "/"), strings.Split(path.Clean(pattern), "/")
	n := len(root)
	if len(steps) <= n || !slices.EqualFunc(steps[:n], root, func(step, want string) bool { return want == "*" || want == step }) {
		return "", "", false
	}
	return strings.Join(steps[:n], "/"), path.Join(steps[n:]...), true
}

// openRegular follows no link out of dir.
func openRegular(dir, name string) (io.ReadCloser, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if info, err := root.Stat(name); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, channel.Permanent.Errorf("the attachment is not a regular file")
	}
	return root.Open(name)
}

// stage writes a file for imsg, alone in a new directory so that it keeps its name.
func (a *adapter) stage(file *chat.File) (string, error) {
	if a.settings.RemoteHost != "" {
		return "", channel.Permanent.Errorf(filesAreRemote)
	}
	// Only one send runs at a time, so anything here was left by a crash.
	dir := filepath.Join(a.account.Dir, "outgoing")
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o700)); err != nil {
		return "", err
	}
	name := filepath.Base(file.Name)
	if name == "." || !filepath.IsLocal(name) || len(name) > 255 || strings.ContainsRune(name, 0) {
		name = "file"
	}
	staged := filepath.Join(dir, name)
	return staged, os.WriteFile(staged, file.Data, 0o600)
}
