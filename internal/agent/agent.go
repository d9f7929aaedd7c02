// Package agent runs one turn: it builds the request, calls the model and its
// tools, and records the answer together with the reply.
package agent

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/semaphore"

	"pincer/internal/agent/coding"
	"pincer/internal/agent/media"
	"pincer/internal/agent/tool"
	"pincer/internal/agent/tool/mcp"
	"pincer/internal/agent/workspace"
	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/deliver"
	"pincer/internal/deliver/connection"
	"pincer/internal/model"
	"pincer/internal/route"
	"pincer/internal/store"
	"pincer/internal/store/trail"
	"pincer/internal/support/secret"
)

// Options are what turns work with.
type Options struct {
	Clients     map[string]model.Client
	Agents      *store.AgentDBs
	Outbox      *deliver.Outbox
	Connections *connection.Supervisor
	Approvals   Approvals
	Tasks       Tasks
	Uploads     media.Uploads
	// Tools returns pincer's own tools for a config.
	Tools func(*config.Config) []tool.Tool
	// Lasting reports whether this process stays up after a turn, as a gateway does.
	Lasting func() bool
	// Launch, if set, takes the place of starting a coding agent's program.
	Launch coding.Launcher
	// Recovered is called when a model that was failing answers.
	Recovered func()
	Trail     *trail.Trail
	Redactor  *secret.Redactor
	Log       *slog.Logger
}

// A Runtime holds what all turns share.
type Runtime struct {
	Options
	runner     *Runner
	mcp        *mcp.Pool
	coders     *coding.Pool
	suspended  sync.Map // a coding.Key, to its *suspension
	media      *media.Reader
	images     media.Cache
	imageRoom  *semaphore.Weighted
	workspaces *workspace.Reader
	seeded     sync.Map // the workspaces that have been given their starter files
	sittings   *lru.Cache[sittingKey, instructions]
	tools      atomic.Pointer[toolSet]

	// background runs summaries until life ends. summarizing holds the sittingKey of each, for a while longer if it fails.
	background  sync.WaitGroup
	life        context.Context
	end         context.CancelFunc
	summarizing sync.Map

	failedCompactions *lru.Cache[sittingKey, failures]
}

// NewRuntime returns a runtime. It does no I/O.
func NewRuntime(options Options) *Runtime {
	life, end := context.WithCancel(context.Background())
	sittings, _ := lru.New[sittingKey, instructions](maxSittings) // only a size below 1 fails
	failed, _ := lru.New[sittingKey, failures](maxSittings)
	return &Runtime{
		life: life, end: end, sittings: sittings, failedCompactions: failed,
		Options: options, runner: &Runner{Options: &options},
		mcp: mcp.NewPool(options.Log), media: media.NewReader(), workspaces: workspace.NewReader(options.Log),
		imageRoom: semaphore.NewWeighted(imageBudget),
		coders:    &coding.Pool{Launch: options.Launch, Redact: options.Redactor.Redact, Log: options.Log},
	}
}

// Reload stops the MCP servers that a new config changes or lacks, and forgets the faults that it may have mended.
func (rt *Runtime) Reload(cfg *config.Config) {
	rt.mcp.Retain(cfg)
	rt.runner.giveFreshChance()
}

// Skills returns an agent's skills, and what they need of the host.
func (rt *Runtime) Skills(agent *config.Agent) workspace.Skills { return rt.workspaces.Skills(agent) }

// Close stops the summaries, the coding agents and the MCP servers.
func (rt *Runtime) Close() {
	rt.end()
	rt.background.Wait()
	rt.coders.Close()
	rt.mcp.Close()
}

// ErrStopped is the outcome of jobs that were taken out of their queue unanswered.
var ErrStopped = errors.New("the turn was stopped")

// Work is the jobs that one turn takes, all from one chat, with what they run under.
type Work struct {
	Config *route.Snapshot
	Agent  *config.Agent
	DB     *store.DB
	// Session is as of the turn's latest read or commit.
	Session *store.Session
	Jobs    []store.Job
	Queue   Queue
	// Replying, if set, is called before a reply enters the outbox.
	Replying func(*store.Job)
	// Partial, if set, is kept up to date as the answer is written.
	Partial *Partial
}

// Last returns the newest job, whose settings the turn follows.
func (w *Work) Last() *store.Job { return &w.Jobs[len(w.Jobs)-1] }

// A Queue is the job queue as a turn needs it.
type Queue interface {
	// Write is DB.Write. It keeps trying while the disk refuses, until a shutdown.
	Write(db *store.DB, apply func(*store.Tx) error) error
	// Steering returns the jobs that have come since the work began and are to join it now.
	Steering(w *Work) ([]store.Job, error)
	// Acting says that the work is about to call a tool, and so is no longer started again for the rest of its question.
	Acting(w *Work)
	// Ended records what follows jobs that tx has taken out of the queue.
	Ended(tx *store.Tx, jobs []store.Job, o Outcome) error
	// Awaited reports whether a command is waiting for a job's outcome.
	Awaited(store.JobRef) bool
	Publish(chat.Event)
}

// Approvals is how a turn reaches an owner.
type Approvals interface {
	// OwnerOf returns the owner's chat that hears about some work. It has no address if none is known.
	OwnerOf(w *Work) (chat.Audience, error)
	// Request asks that owner to allow a call, and submits the job that goes on once they have
	// answered. It returns the words that they are sent, or "" if they have been asked already.
	Request(ctx context.Context, w *Work, call model.ToolCall, action store.Action) (string, error)
	// Suspend prepares a request for work that waits in this process, and so is lost with it. It stores nothing.
	// gone is called once the job that goes on has left the queue, whether or not it has run.
	Suspend(w *Work, call model.ToolCall, action store.Action, gone func()) (*Suspended, error)
}

// Suspended is a request that is ready to be made.
type Suspended struct {
	store.Approval
	// Notice is what the owner is sent, and Open stores it with the request and its job.
	Notice string
	Open   func(*store.Tx) error
	// Wake lets that job run without an answer, and Withdraw takes it away.
	Wake, Withdraw func() error
}

// Tasks is how a turn learns of the work that its chat has handed on.
type Tasks interface {
	// Describe lists the tasks that are running for the work's chat, and theirs.
	Describe(w *Work) (string, error)
}

// An Outcome is how a job ended.
type Outcome struct {
	Text string
	Err  error
	// Delivery takes the answer to its chat. It is nil if there is none.
	Delivery *deliver.Delivery
	// Continues is set if another job of the same message follows.
	Continues bool

	SessionID, Model string
	model.Usage
}
