package queue

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"pincer/internal/agent"
	"pincer/internal/chat"
	"pincer/internal/config/configtest"
	"pincer/internal/route"
	"pincer/internal/store"
	"pincer/internal/store/trail"
	"pincer/internal/support/backoff"
)

// A rig is a queue whose work takes a second and ends its jobs, in virtual time.
type rig struct {
	*Queue
	t    *testing.T
	snap *route.Snapshot
	mu   sync.Mutex
	ran  []store.Job
}

func inRig(t *testing.T, test func(*rig)) {
	snap := route.NewSnapshot(configtest.Load(t, `{ agents: { list: [{ id: "a" }, { id: "b" }] }, messages: { queue: { mode: "followup" } } }`))
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, snap: snap}
		r.open()
		defer func() { r.close() }()
		test(r)
	})
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) open() {
	log := slog.New(slog.DiscardHandler)
	agents := &store.AgentDBs{Log: log, Opened: func(*store.DB) error { return nil }}
	r.must(agents.OpenExisting(r.snap.Config))
	own, err := store.Open(store.GatewayDB.In(r.snap.Paths.Own()), store.GatewayDB)
	r.must(err)
	r.t.Cleanup(func() { own.Close() })
	r.Queue = New(Options{Config: func() *route.Snapshot { return r.snap }, Agents: agents, Run: r.work, Trail: trail.New(own, log), Log: log})
	backlog, err := r.Backlog()
	r.must(err)
	r.Adopt(backlog)()
}

func (r *rig) close() {
	r.Close(0)
	r.must(r.Agents.Close())
}

func (r *rig) restart() {
	r.close()
	r.open()
	synctest.Wait()
}

func (r *rig) work(ctx context.Context, w agent.Work) {
	if !backoff.Sleep(ctx, time.Second) {
		return
	}
	r.mu.Lock()
	r.ran = append(r.ran, w.Jobs...)
	r.mu.Unlock()
	err := w.DB.Write(func(tx *store.Tx) error {
		_, err := tx.Dequeue(&w.Jobs[0])
		return errors.Join(err, w.Queue.Ended(tx, w.Jobs, agent.Outcome{}))
	})
	if err != nil {
		r.t.Error(err)
	}
}

// newJob makes a job from its name, which is its agent, its chat and a number, as in "a/x/1".
func newJob(name string, wait store.Wait) store.Job {
	parts := strings.Split(name, "/")
	return store.Job{
		Event: name, SessionKey: chat.NewSessionKey(parts[0], "main"), Source: store.FromChat, Received: time.Now(), Wait: wait,
		Message: chat.Inbound{Origin: chat.Address{Channel: "test", Chat: parts[1]}},
	}
}

func (r *rig) submit(job store.Job, parent *store.Job) {
	db, err := r.Agents.Open(r.snap.AgentFor(job.SessionKey).Dir)
	r.must(err)
	r.must(db.Write(func(tx *store.Tx) error { return r.Submit(tx, job, parent) }))
	synctest.Wait()
}

// after lets time pass, and returns the jobs that have ended since its last call.
func (r *rig) after(d time.Duration) []store.Job {
	<-time.After(d)
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	ran := r.ran
	r.ran = nil
	return ran
}

func (r *rig) wantAfter(d time.Duration, want ...string) {
	r.t.Helper()
	var got []string
	for _, job := range r.after(d) {
		got = append(got, job.Event)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		r.t.Fatalf("the jobs that ended (-want +got):\n%s", diff)
	}
}

// wantLanes checks how many lanes there are, and that none has a goroutine.
func (r *rig) wantLanes(count int) {
	r.t.Helper()
	r.Queue.mu.Lock()
	defer r.Queue.mu.Unlock()
	active := slices.ContainsFunc(slices.Collect(maps.Values(r.lanes)), func(l *lane) bool { return l.active })
	if len(r.lanes) != count || active || count == 0 && len(r.byChat) > 0 {
		r.t.Fatalf("%d lanes for %d chats, active: %v; want %d at rest", len(r.lanes), len(r.byChat), active, count)
	}
}

func TestAJobWaitsForItsTimeOnDiskAndHoldsOnlyItsOwnChat(t *testing.T) {
	inRig(t, func(r *rig) {
		r.submit(newJob("a/x/1", store.Wait{Until: time.Now().Add(time.Hour)}), nil)
		r.submit(newJob("a/x/2", store.Wait{}), nil)
		r.submit(newJob("a/y/1", store.Wait{}), nil)
		r.wantAfter(time.Minute, "a/y/1")
		r.wantLanes(1)
		r.restart()
		r.wantAfter(58 * time.Minute)
		r.wantAfter(2*time.Minute, "a/x/1", "a/x/2")
		r.wantLanes(0)
	})
}

func TestAJobWaitsForAnotherAgentsJobThroughARestart(t *testing.T) {
	inRig(t, func(r *rig) {
		first := newJob("a/x/1", store.Wait{Until: time.Now().Add(time.Hour)})
		r.submit(first, nil)
		r.submit(newJob("b/x/1", store.Wait{Jobs: []store.JobRef{first.Ref()}}), nil)
		r.restart()
		r.wantAfter(time.Minute)
		r.wantLanes(2)
		r.wantAfter(time.Hour, "a/x/1", "b/x/1")
		r.wantLanes(0)
	})
}

func TestAJobIsReleasedWhenTheOneItWaitsForIsStoppedOrNeverWas(t *testing.T) {
	inRig(t, func(r *rig) {
		first := newJob("a/x/1", store.Wait{Until: time.Now().Add(time.Hour)})
		r.submit(newJob("b/x/1", store.Wait{Jobs: []store.JobRef{first.Ref()}}), nil)
		r.wantAfter(time.Minute, "b/x/1")

		r.submit(first, nil)
		r.submit(newJob("b/x/2", store.Wait{Jobs: []store.JobRef{first.Ref()}}), nil)
		_, err := r.Stop(first.SessionKey, func(*store.Job) bool { return true })
		r.must(err)
		r.wantAfter(time.Minute, "b/x/2")
		r.wantLanes(0)
	})
}

func TestACleanShutdownDoesNotCountAgainstAJob(t *testing.T) {
	inRig(t, func(r *rig) {
		r.submit(newJob("a/x/1", store.Wait{}), nil)
		r.submit(newJob("a/x/2", store.Wait{}), nil)
		r.restart()
		r.restart()
		if ran := r.after(time.Minute); len(ran) != 2 || ran[0].Restarts != 1 || ran[1].Restarts != 0 {
			r.t.Fatalf("ran %+v", ran)
		}
	})
}

func TestNothingRunsFromATransactionThatFails(t *testing.T) {
	inRig(t, func(r *rig) {
		db, err := r.Agents.Open(r.snap.Agents.Find("a").Dir)
		r.must(err)
		if db.Write(func(tx *store.Tx) error { return errors.Join(r.Submit(tx, newJob("a/x/1", store.Wait{}), nil), io.EOF) }) == nil {
			r.t.Fatal("the write succeeded")
		}
		r.wantLanes(0)
		r.restart()
		r.wantAfter(time.Minute)
	})
}

func TestAJobHasOnlyTheRightsThatWereGranted(t *testing.T) {
	guest, owner := &store.Job{}, &store.Job{Asker: store.Asker{Trust: chat.Owner}, Audience: chat.Audience{Trust: chat.Local}}
	inRig(t, func(r *rig) {
		for name, c := range map[string]struct {
			source          store.Source
			asker, audience chat.Trust
			parent          *store.Job
			want            chat.Trust
		}{
			"nothing granted":            {source: store.FromOperator, want: chat.Guest},
			"no source":                  {"", chat.Local, chat.Local, nil, chat.Guest},
			"the operator":               {store.FromOperator, chat.Local, chat.Local, nil, chat.Local},
			"a chat claims the operator": {store.FromChat, chat.Local, chat.Local, nil, chat.Owner},
			"an owner in a group":        {store.FromChat, chat.Owner, chat.Guest, nil, chat.Guest},
			"a guest's child":            {store.FromOperator, chat.Local, chat.Local, guest, chat.Guest},
			"an owner's child":           {store.FromOperator, chat.Local, chat.Local, owner, chat.Owner},
		} {
			job := newJob("a/x/1", store.Wait{})
			job.Source, job.Asker.Trust, job.Audience.Trust = c.source, c.asker, c.audience
			r.submit(job, c.parent)
			if got := r.after(time.Minute)[0].Trust(); got != c.want {
				r.t.Errorf("%s: trust %d, want %d", name, got, c.want)
			}
		}
	})
}

func TestEveryJobEndsOnceInItsChatsOrderWhateverItWaitsFor(t *testing.T) {
	type step struct {
		Agent, Chat string
		Delay       time.Duration
		After       int // how many jobs back the one that it waits for is
		Restart     bool
	}
	draw := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) step {
		return step{
			rapid.SampledFrom([]string{"a", "b"}).Draw(t, "agent"), rapid.SampledFrom([]string{"x", "y"}).Draw(t, "chat"),
			time.Duration(rapid.IntRange(0, 3).Draw(t, "delay")) * time.Second, rapid.IntRange(0, 3).Draw(t, "after"), rapid.IntRange(0, 9).Draw(t, "restart") == 0,
		}
	}), 10, 20)
	for seed := range 8 {
		steps := draw.Example(seed)
		inRig(t, func(r *rig) {
			var jobs []store.Job
			for i, s := range steps {
				wait := store.Wait{Until: time.Now().Add(s.Delay)}
				if s.After > 0 && s.After <= i {
					wait.Jobs = []store.JobRef{jobs[i-s.After].Ref()}
				}
				jobs = append(jobs, newJob(fmt.Sprintf("%s/%s/%d", s.Agent, s.Chat, i), wait))
				r.submit(jobs[i], nil)
				if s.Restart {
					r.restart()
				}
			}
			ran := r.after(time.Hour)
			place := func(event string) int {
				return slices.IndexFunc(ran, func(job store.Job) bool { return job.Event == event })
			}
			for i, job := range jobs {
				for _, earlier := range jobs[:i] {
					sameQueue := earlier.SessionKey == job.SessionKey && earlier.Message.Origin == job.Message.Origin
					if (sameQueue || slices.Contains(job.Wait.Jobs, earlier.Ref())) && place(earlier.Event) >= place(job.Event) {
						r.t.Errorf("seed %d: %s ended before %s", seed, job.Event, earlier.Event)
					}
				}
			}
			if len(ran) != len(jobs) {
				r.t.Errorf("seed %d: %d of %d jobs ended", seed, len(ran), len(jobs))
			}
			r.wantLanes(0)
		})
	}
}
