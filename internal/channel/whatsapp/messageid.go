package whatsapp

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"go.mau.fi/whatsmeow"
)

// WhatsApp Web's ids are a prefix and nine random bytes. In ours, six make
// the id unique and three are a checksum by which we recognise it: another client on the same
// number makes one that passes for ours once in 16 million messages.
const (
	idUniqueBytes = 6
	idCheckBytes  = 3
)

// messageID is the same for every attempt at one message, and after linking again.
func messageID(self user, key string) string {
	return withChecksum(self, digest(self, []byte(key))[:idUniqueBytes])
}

// isOurID reports whether messageID made id.
func isOurID(self user, id string) bool {
	raw, err := hex.DecodeString(strings.TrimPrefix(id, whatsmeow.WebMessageIDPrefix))
	return err == nil && len(raw) == idUniqueBytes+idCheckBytes && id == withChecksum(self, raw[:idUniqueBytes])
}

func withChecksum(self user, unique []byte) string {
	return fmt.Sprintf("%s%X%X", whatsmeow.WebMessageIDPrefix, unique, digest(self, unique)[:idCheckBytes])
}

func digest(self user, data []byte) []byte {
	mac := hmac.New(sha256.New, []byte(self.number))
	mac.Write(data)
	return mac.Sum(nil)
}
