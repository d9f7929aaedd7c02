package schedule

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"time"

	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/route"
	"pincer/internal/store"
)

const (
	longestBackoff  = 6 * time.Hour
	heartbeatPrompt = "This is a periodic check, not a message from the user. Go through the checklist below, and do not take up old tasks from the conversation. " +
		"If nothing needs the user's attention, answer only HEARTBEAT_OK."
)

// A pulse is the state of one agent's heartbeat.
type pulse struct {
	// Last is what the interval is counted from.
	Last time.Time `json:"last"`
	// Event is that of the run to come.
	Event    string `json:"event"`
	Failures int    `json:"failures,omitempty"`
	running  bool
}

// fireHeartbeats starts the heartbeats that are due, and returns when to look again.
func (s *Scheduler) fireHeartbeats(cfg *config.Config) (again time.Time) {
	for _, agent := range cfg.Agents.All {
		if agent.Heartbeat.Every == 0 {
			continue
		}
		p, at := s.nextBeat(agent)
		if !at.IsZero() && !at.After(s.now()) {
			s.beat(cfg, agent, p)
		}
		again = earlier(again, at)
	}
	return again
}

// nextBeat returns no time while a run is under way.
func (s *Scheduler) nextBeat(agent *config.Agent) (*pulse, time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p, now := s.pulses[agent.ID], s.now()
	if p == nil {
		p = &pulse{Last: now, Event: rand.Text()}
		s.pulses[agent.ID] = p
		s.recordPulse(agent, p)
	}
	if p.running {
		return p, time.Time{}
	}
	p.Last = earlier(p.Last, now) // the clock may have been set back
	at := p.Last.Add(doubled(agent.Heartbeat.Every, p.Failures, longestBackoff))
	if at.Before(now) {
		at = now
	}
	// Stepping is right across clock changes. Two days hold any hours that are not empty.
	for range 48 * 60 {
		if agent.Heartbeat.Hours.Contains(at) {
			return p, at
		}
		at = at.Truncate(time.Minute).Add(time.Minute)
	}
	return p, time.Time{}
}

func (s *Scheduler) recordPulse(agent *config.Agent, p *pulse) {
	s.record(func(tx *store.Tx) error { return pulseRecords.Put(tx, agent.ID, p) })
}

func (s *Scheduler) beat(cfg *config.Config, agent *config.Agent, p *pulse) {
	checklist, err := s.checklist(agent)
	if err != nil {
		s.log.Warn("a heartbeat is skipped", "agent", agent.ID, "error", err)
	}
	s.mu.Lock()
	p.Last, p.running = s.now(), checklist != ""
	event := "heartbeat:" + p.Event
	s.mu.Unlock()
	if checklist == "" {
		return // and nothing is written, so that an idle install leaves its disk alone
	}

	change := func(apply func()) {
		s.mu.Lock()
		defer s.mu.Unlock()
		apply()
		s.recordPulse(agent, p)
	}
	ended := func(err error) {
		defer s.replan()
		change(func() {
			if p.running = false; err == nil {
				p.Failures = 0
			} else {
				p.Failures++
				s.log.Warn("a heartbeat failed", "agent", agent.ID, "inARow", p.Failures, "error", err)
			}
			if now := s.now(); now.Sub(p.Last) >= agent.Heartbeat.Every {
				p.Last = now // or slow runs would follow each other without a pause
			}
		})
	}
	task, err := s.heartbeatTask(cfg, agent, checklist)
	if task.Event = event; err == nil {
		err = s.host.Start(task, ended)
	}
	if err != nil {
		ended(err)
	} else {
		change(func() { p.Event = rand.Text() })
	}
}

func (s *Scheduler) heartbeatTask(cfg *config.Config, agent *config.Agent, checklist string) (task Task, err error) {
	h := agent.Heartbeat
	task = Task{
		Agent: agent, Session: h.Session, Trust: chat.Owner, Model: h.Model, Heartbeat: true,
		Text: fmt.Sprintf("%s\nIt is now %s.\n\nHEARTBEAT.md:\n%s", cmp.Or(h.Prompt, heartbeatPrompt), show(s.now(), agent.Zone), checklist),
	}
	if h.Isolated {
		task.Session, task.Fresh = cmp.Or(h.Session, cfg.Session.MainKey)+":heartbeat", true
	}
	if h.Silent {
		return task, nil
	}
	task.To, err = s.address(agent, route.Destination{Channel: h.Channel, Account: h.Account, Target: h.To})
	if err == nil && h.To != "" {
		err = s.checkDirect(cfg, agent, *task.To)
	}
	return task, err
}

// checkDirect refuses any chat that is not known to be one person's.
func (s *Scheduler) checkDirect(cfg *config.Config, agent *config.Agent, at chat.Address) error {
	platform := cfg.Catalog.Find(at.Channel)
	_, group := platform.GroupID(at.Chat)
	if _, person := platform.SenderID(at.Chat); person && !group {
		return nil
	}
	owner, err := s.host.OwnerChat(agent)
	if err == nil && (owner == nil || *owner != at) {
		err = fmt.Errorf("heartbeats never go to a group, and %q is not known to be a person; set heartbeat.to to a person's id", agent.Heartbeat.To)
	}
	return err
}
