package deliver

import (
	"bytes"
	"errors"
	"fmt"

	"pincer/internal/config"
)

// ErrPrivateFile is wrapped by the error for a file that may go to no chat. Anyone may see that error.
var ErrPrivateFile = errors.New("this file cannot be sent")

// checkPrivacy refuses a file that would give credentials away. Masking would corrupt most kinds of file.
func (o *Outbox) checkPrivacy(cfg *config.Config, m Message) error {
	switch {
	case m.FilePath != "" && cfg.Owns(m.FilePath):
		return fmt.Errorf("%w: it is part of pincer's config or state", ErrPrivateFile)
	case config.IsBackup(bytes.NewReader(m.File.Data)):
		return fmt.Errorf("%w: it is a backup archive, which holds credentials and every chat", ErrPrivateFile)
	case o.Redactor.InProse(m.File.Name) || o.Redactor.InProse(string(m.File.Data)):
		return fmt.Errorf("%w: it holds a credential; send a copy without it", ErrPrivateFile)
	}
	return nil
}
