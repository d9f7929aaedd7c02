package schedule

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/route"
	"pincer/internal/store"
)

const (
	maxJobs      = 500 // for each agent
	maxGuestJobs = 50  // for all of an agent's guests, so that they cannot crowd its owner out
	maxChatJobs  = 10  // for one guest or group
	maxMessage   = 16 << 10
	maxName      = 100
)

// A Job is a message that an agent is given on a schedule. Its JSON is the stored format.
type Job struct {
	ID      string    `json:"id"`
	Name    string    `json:"name"`
	Enabled bool      `json:"enabled"`
	Agent   string    `json:"agent"`
	Created time.Time `json:"created"`
	When    When      `json:"when"`
	Message string    `json:"message"`
	// Isolated gives each run an empty session. Otherwise it runs in Session: a
	// key without the agent, or empty for the main one.
	Isolated bool       `json:"isolated,omitempty"`
	Session  string     `json:"session,omitempty"`
	Model    string     `json:"model,omitempty"`
	Thinking string     `json:"thinking,omitempty"`
	Trust    chat.Trust `json:"trust"`
	// The answer goes to the chat of Asker, or else to Delivery, which without a
	// target is an owner's chat. With neither it goes nowhere.
	Asker    *chat.Inbound      `json:"asker,omitempty"`
	Delivery *route.Destination `json:"delivery,omitempty"`

	// Next is the firing to come, as worked out at Planned.
	Next      time.Time `json:"next"`
	Planned   time.Time `json:"planned"`
	LastRun   time.Time `json:"lastRun,omitzero"`
	LastError string    `json:"lastError,omitempty"`

	progress
}

// A Draft is a new job as the operator describes it. Its Timing stands for When.
type Draft struct {
	Job    Job
	Timing Timing
}

// Add checks and stores a new job, and returns it with its id and first firing.
func (s *Scheduler) Add(d Draft) (Job, error) {
	job := d.Job
	agent, err := s.host.Config().Agents.Choose(job.Agent)
	if err != nil {
		return Job{}, err
	}
	if job.When, err = d.Timing.parse(s.now(), agent.Zone); err != nil {
		return Job{}, err
	}
	if job.Model != "" {
		if _, err := s.host.Config().Models.Find(job.Model); err != nil {
			return Job{}, err
		}
	}
	if to := job.Delivery; to != nil && to.Target != "" {
		at, err := s.resolve(agent, *to)
		if err != nil {
			return Job{}, err
		}
		// Pinned, so that a later config cannot send it from another account.
		job.Delivery = &route.Destination{Channel: at.Channel, Account: at.Account, Target: to.Target, Thread: to.Thread}
	} else if to != nil && to.Channel != "" && to.Channel != "last" && s.host.Config().Channels[to.Channel] == nil {
		return Job{}, fmt.Errorf("the channel %q is not set up; name one that is", to.Channel)
	}
	job.ID = strings.ToLower(rand.Text()[:10])
	if err := s.complete(&job); err != nil {
		return Job{}, err
	}
	return job, s.with(func() error { return s.insert(job, false) })
}

// Import adds a job under the id that it has, and reports whether it did. An id
// is taken only once, so a job that has since run out or been removed does not
// come back. The destination need not be set up yet.
func (s *Scheduler) Import(job Job) (added bool, err error) {
	if job.ID == "" || len(job.ID) > maxName {
		return false, fmt.Errorf("a job's id must have from 1 to %d bytes", maxName)
	}
	err = s.with(func() error {
		known, err := store.Get(s.db, func(tx *store.Tx) (bool, error) { return importMarks.Has(tx, job.ID) })
		if err != nil || known || s.jobs[job.ID] != nil {
			return err
		}
		if err = s.complete(&job); err == nil {
			err = s.insert(job, true)
		}
		added = err == nil
		return err
	})
	return added, err
}

// complete checks a new job and fills in what it leaves open.
func (s *Scheduler) complete(job *Job) error {
	agent, err := s.host.Config().Agents.Choose(job.Agent)
	switch job.Thinking = strings.ToLower(job.Thinking); {
	case err != nil:
		return err
	case strings.TrimSpace(job.Message) == "":
		return errors.New("the message is empty; say what the agent is to do")
	case len(job.Message) > maxMessage:
		return fmt.Errorf("the message is longer than the limit of %d bytes; shorten it", maxMessage)
	case job.Thinking != "" && !slices.Contains(config.ThinkingLevels, job.Thinking):
		return fmt.Errorf("%q is not a thinking level; use one of: %s", job.Thinking, strings.Join(config.ThinkingLevels, ", "))
	}
	now := s.now()
	job.Agent, job.Created = agent.ID, cmp.Or(job.Created, now)
	job.Name = fmt.Sprintf("%.*s", maxName, strings.Join(strings.Fields(cmp.Or(job.Name, job.Message)), " "))
	job.When.Zone = cmp.Or(job.When.Zone, agent.Zone.String())
	if job.When.Every != 0 {
		job.When.Anchor = cmp.Or(job.When.Anchor, job.Created)
	}
	return job.plan(now)
}

func (j *Job) plan(now time.Time) (err error) {
	j.Planned, j.refusals, j.retry, j.standIn = now, 0, time.Time{}, time.Time{}
	j.Next, err = j.When.next(now)
	return err
}

func (s *Scheduler) insert(job Job, imported bool) error {
	if err := s.checkRoom(&job); err != nil {
		return err
	}
	err := s.db.Write(func(tx *store.Tx) error {
		if err := jobRecords.Put(tx, job.ID, &job); err != nil || !imported {
			return err
		}
		return importMarks.Put(tx, job.ID, &struct{}{})
	})
	if err == nil {
		s.jobs[job.ID] = &job
		s.replan()
	}
	return err
}

func (s *Scheduler) checkRoom(job *Job) error {
	var all, guests, inChat int
	for _, other := range s.jobs {
		if other.Agent != job.Agent {
			continue
		}
		if all++; job.Trust == chat.Guest && other.Trust == chat.Guest {
			if guests++; sameChat(job.Asker, other.Asker) {
				inChat++
			}
		}
	}
	switch {
	case inChat >= maxChatJobs:
		return fmt.Errorf("this chat has reached its limit of %d jobs; remove one first", maxChatJobs)
	case guests >= maxGuestJobs:
		return fmt.Errorf("guests and groups have reached their limit of %d jobs; one must be removed first", maxGuestJobs)
	case all >= maxJobs:
		return fmt.Errorf("the agent has reached its limit of %d jobs; remove one first", maxJobs)
	}
	return nil
}

// sameChat also compares peers, since where a chat's id is a nick it can pass to another person.
func sameChat(a, b *chat.Inbound) bool {
	return a != nil && b != nil && a.Origin == b.Origin && a.Peer == b.Peer
}

// Jobs lists every job, the soonest first.
func (s *Scheduler) Jobs() (jobs []Job, err error) {
	err = s.with(func() error {
		for _, job := range s.jobs {
			jobs = append(jobs, *job)
		}
		return nil
	})
	slices.SortFunc(jobs, bySoonest)
	return jobs, err
}

func bySoonest(a, b Job) int { return cmp.Or(a.Next.Compare(b.Next), cmp.Compare(a.ID, b.ID)) }

func errNoJob(id string) error {
	return fmt.Errorf("there is no job %.40q; list the jobs to see their ids", id)
}

// withJob runs use under the lock, and returns the job as it left it.
func (s *Scheduler) withJob(id string, use func(*Job) error) (after Job, err error) {
	err = s.with(func() error {
		job := s.jobs[id]
		if job == nil {
			return errNoJob(id)
		}
		err := use(job)
		after = *job
		return err
	})
	return after, err
}

// Remove deletes a job. A run that is already queued goes ahead.
func (s *Scheduler) Remove(id string) (Job, error) {
	defer s.replan()
	return s.withJob(id, func(*Job) error {
		err := s.db.Write(func(tx *store.Tx) error { return jobRecords.Delete(tx, id) })
		if err == nil {
			delete(s.jobs, id)
		}
		return err
	})
}

// Enable switches a job on or off. A repeating job does not make up for the time that it was off.
func (s *Scheduler) Enable(id string, enabled bool) (Job, error) {
	defer s.replan()
	return s.withJob(id, func(job *Job) error {
		changed := *job
		if changed.Enabled = enabled; enabled && !job.Enabled {
			if err := changed.plan(s.now()); err != nil {
				return err
			}
		}
		err := s.db.Write(changed.put)
		if err == nil {
			*job = changed
		}
		return err
	})
}

func (j *Job) put(tx *store.Tx) error { return jobRecords.Put(tx, j.ID, j) }
