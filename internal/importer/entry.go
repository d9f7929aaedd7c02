package importer

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"strings"

	"pincer/internal/chat"
)

// An entry is what OpenClaw records about a session, in either store.
type entry struct {
	SessionID         string
	SessionFile       string
	EarlierIDs        []string `json:"usageFamilySessionIds"`
	UpdatedAt         float64
	LastInteractionAt float64
	ChatType, Subject string
	ParentSessionKey  string

	GroupActivation, VerboseLevel, ThinkingLevel, QueueMode, SendPolicy string
	ProviderOverride, ModelOverride, ModelOverrideSource                string
	ModelProvider, Model                                                string
	TotalTokens                                                         int

	Delivery                           struct{ Context delivery }
	DeliveryContext                    delivery
	LastChannel, LastTo, LastAccountID string
	LastThreadID                       looseID
}

// A delivery is a chat address as OpenClaw writes it.
type delivery struct {
	Channel, To, AccountID string
	ThreadID               looseID
}

func (e *entry) lastDelivery() delivery {
	for _, d := range []delivery{e.Delivery.Context, e.DeliveryContext} {
		if d.To != "" {
			return d
		}
	}
	return delivery{e.LastChannel, e.LastTo, e.LastAccountID, e.LastThreadID}
}

// A looseID is written as a string or a number. It keeps every digit.
type looseID string

func (id *looseID) UnmarshalJSON(data []byte) error {
	if strings.ContainsRune("-0123456789", rune(data[0])) {
		*id = looseID(data)
	} else if data[0] == '"' {
		return json.Unmarshal(data, (*string)(id))
	}
	return nil
}

// lenient ignores the error for a field of an unexpected type. The other fields are still decoded.
func lenient(err error) error {
	if _, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil
	}
	return err
}

// A candidate is a session as one store has it.
type candidate struct {
	entry
	source source
	// name is OpenClaw's key, and key is pincer's.
	name string
	key  chat.SessionKey
	// transcripts lists the earlier transcripts and then the current one.
	transcripts []transcript
}

// A transcript is a sequence of JSON events that can be read more than once.
type transcript struct {
	id string
	// name says where it is, for a person.
	name  string
	stamp string
	// scan passes each event to visit, which must not keep it. An unreadable event is passed empty.
	scan func(visit func(event []byte) error) error
}

// stamp changes whenever OpenClaw writes to the session.
func (c *candidate) stamp() string {
	sum, _ := json.Marshal(c.entry) // it came from JSON
	for _, t := range c.transcripts {
		sum = append(sum, t.stamp...)
	}
	hash := sha256.Sum256(sum)
	return hex.EncodeToString(hash[:16])
}

func newestFirst(a, b *candidate) int { return cmp.Compare(b.UpdatedAt, a.UpdatedAt) }
