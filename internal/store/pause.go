package store

import (
	"slices"
	"time"

	"pincer/internal/chat"
)

// A Pause keeps an agent quiet in a session while a person has taken over.
type Pause struct {
	// Only is the chat that it is about, in a session of several people. Otherwise it is zero.
	Only  chat.Address `json:"only,omitzero"`
	Since time.Time    `json:"since"`
	// Until is zero for one that lasts until it is ended.
	Until time.Time `json:"until,omitzero"`
	// Handover is the agent's summary, and Spares the job that wrote it, until an owner has stepped in.
	Handover string `json:"handover,omitempty"`
	Spares   string `json:"spares,omitempty"`
	// Relay is the owner's chat that is shown what is written meanwhile. Relayed counts those messages since the owner's last.
	Relay   chat.Address `json:"relay,omitzero"`
	Relayed int          `json:"relayed,omitempty"`
}

// Covers reports whether the pause is about a chat of its session.
func (p Pause) Covers(at chat.Address) bool { return p.Only == chat.Address{} || p.Only == at }

func (p Pause) over() bool { return !p.Until.IsZero() && !time.Now().Before(p.Until) }

// Pauses are those of one session. Its methods never change it, since decoded sessions are shared.
type Pauses []Pause

// At returns the pause that holds in a chat now.
func (ps Pauses) At(at chat.Address) (_ Pause, paused bool) {
	if i := slices.IndexFunc(ps, func(p Pause) bool { return p.Covers(at) && !p.over() }); i >= 0 {
		return ps[i], true
	}
	return Pause{}, false
}

// InForce returns those that have not run out.
func (ps Pauses) InForce() Pauses { return slices.DeleteFunc(slices.Clone(ps), Pause.over) }

// Without returns those that are left when a chat's pause ends, or with a zero address the whole session's.
func (ps Pauses) Without(only chat.Address) Pauses {
	return slices.DeleteFunc(ps.InForce(), func(p Pause) bool { return p.Covers(only) || only == chat.Address{} })
}

// With returns them with p in place of any that it overlaps.
func (ps Pauses) With(p Pause) Pauses { return append(ps.Without(p.Only), p) }

// Restraints returns a session's Settings.Send and its pauses.
func (tx *Tx) Restraints(key chat.SessionKey) (send string, pauses Pauses, err error) {
	s, err := tx.Session(key)
	return s.Settings.Send, s.Pauses, err
}

// PausedSessions returns those with a pause in force.
func (tx *Tx) PausedSessions() ([]Session, error) {
	sessions, err := collect(tx, scanSession, `SELECT key, updated_at, body FROM sessions INDEXED BY paused_sessions WHERE body -> 'pauses' IS NOT NULL`)
	return slices.DeleteFunc(sessions, func(s Session) bool { return len(s.Pauses.InForce()) == 0 }), err
}

// PausedJobs returns the jobs, in any session, that wait for a session's pauses.
func (tx *Tx) PausedJobs(key chat.SessionKey) ([]Job, error) {
	return collect(tx, scanJob, `SELECT id, session_key, event, draft, body FROM inbox
		WHERE state = ? AND body ->> '$.wait.paused' AND body ->> '$.audience.session' = ?`, waiting, key)
}
