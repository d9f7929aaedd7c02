package store

import (
	"cmp"
	"time"

	"pincer/internal/chat"
	"pincer/internal/model"
)

// Source says what started a job.
type Source string

// The sources.
const (
	FromChat      Source = "chat"
	FromOperator  Source = "operator"
	FromCron      Source = "cron"
	FromHeartbeat Source = "heartbeat"
	// FromApproval carries on the work that an Approval was asked for.
	FromApproval Source = "approval"
	// FromCommand carries on the work that left a command running, once that has ended.
	FromCommand Source = "command"
	// FromTask is work that another session has handed on, and FromReport carries on in that session once it has ended.
	FromTask   Source = "task"
	FromReport Source = "report"
	// FromPause answers what a chat wrote while it was paused, once the pause has ended.
	FromPause Source = "pause"
	// FromHook is a webhook, or another event that nobody waits for.
	FromHook Source = "hook"
)

// IsSequel reports whether the job carries on another's work.
func (s Source) IsSequel() bool {
	return s == FromApproval || s == FromCommand || s == FromReport || s == FromPause
}

// IsAutomatic reports whether no person writes the job's message. Such a message has the source as its channel.
func (s Source) IsAutomatic() bool {
	return s.Scheduled() || s.IsSequel() || s == FromTask || s == FromHook
}

// Scheduled reports whether the clock started the job.
func (s Source) Scheduled() bool { return s == FromCron || s == FromHeartbeat }

// A Job is one piece of work for an agent. It is on disk from when it is
// submitted until the transaction that ends it.
type Job struct {
	id int64
	// Event identifies the job across redeliveries, agents and restarts.
	Event      string          `json:"-"`
	SessionKey chat.SessionKey `json:"-"`
	// Draft is the id of the message that shows the answer so far.
	Draft string `json:"-"`

	Source   Source        `json:"source"`
	Asker    Asker         `json:"asker"`
	Audience chat.Audience `json:"audience"`
	// Granted is trust that the operator has given this job, whatever its audience and its history.
	Granted chat.Trust `json:"granted,omitempty"`
	// GuestHistory is set if guests have written in the history that it reads.
	GuestHistory bool `json:"guestHistory,omitempty"`
	// Secluded is set if its Partition holds only what has been done for its audience.
	Secluded bool `json:"secluded,omitempty"`
	Exposure
	// Parent is the job that caused this one, if any did.
	Parent JobRef `json:"parent,omitzero"`
	// Schedule is the id of the cron entry, or of the agent whose heartbeat this is.
	Schedule string `json:"schedule,omitempty"`
	// Approval is the id of the approval whose work this is. With InReview, that work is to send a reply.
	Approval string `json:"approval,omitempty"`
	InReview bool   `json:"inReview,omitempty"`
	// Task is the one that it works on, and Reports the one whose end it tells of.
	Task    *Task  `json:"task,omitempty"`
	Reports *Task  `json:"reports,omitempty"`
	Limits  Limits `json:"limits,omitzero"`
	// Call, if set, is made before a model is asked.
	Call *model.ToolCall `json:"call,omitempty"`
	// Resumes is the run whose work it carries on.
	Resumes string `json:"resumes,omitempty"`
	// Wait is zero while the job is ready to run.
	Wait Wait `json:"wait,omitzero"`

	Message  chat.Inbound `json:"message"`
	Received time.Time    `json:"received"`
	// Context is what was said in the chat since the agent's last turn there.
	Context []chat.Inbound `json:"context,omitempty"`
	// Open are the latest of the messages that a job FromPause is to answer.
	Open []OpenMessage `json:"open,omitempty"`
	// Part is set if the message is, or may be, one of several that were sent as one.
	Part Part `json:"part,omitzero"`
	// Command, if set, is run instead of a turn, with Message.Text as its argument.
	Command string `json:"command,omitempty"`
	// Skill is the name of the one that the message calls, if it does.
	Skill string `json:"skill,omitempty"`

	// These three come from routing; see route.Target.
	RuntimeKey chat.SessionKey `json:"runtimeKey,omitempty"`
	Partition  string          `json:"partition,omitempty"`
	KeepsRoute bool            `json:"keepsRoute,omitempty"`
	// Unaddressed marks a group message that runs only because the agent is always on.
	Unaddressed bool `json:"unaddressed,omitempty"`
	// RequireMention is the group's configured activation.
	RequireMention bool   `json:"requireMention,omitempty"`
	Instructions   string `json:"instructions,omitempty"`
	// Override holds for this turn only.
	Override Settings `json:"override,omitzero"`
	// Timeout, if set, takes the place of the agent's.
	Timeout time.Duration `json:"timeout,omitempty"`
	// IfFailed is what the audience is told if the turn fails.
	IfFailed string `json:"ifFailed,omitempty"`
	// Fresh starts the session's transcript anew.
	Fresh bool `json:"fresh,omitempty"`
	// Light leaves the workspace's files out of the prompt.
	Light bool `json:"light,omitempty"`
	// Recap has the job work beside its session's conversation, and read only a
	// recap of that. Recapped is the id of the last message that the recap took in.
	Recap    bool  `json:"recap,omitempty"`
	Recapped int64 `json:"recapped,omitempty"`

	// Recorded is set once the message is in the transcript, and Steps counts
	// the rounds of tool calls since. A restart goes on from there.
	Recorded bool `json:"recorded,omitempty"`
	Steps    int  `json:"steps,omitempty"`
	// Spoken is kept on the first job of a turn, for the turn that goes on after a wait or a restart.
	Spoken Spoken `json:"spoken,omitzero"`
	// Restarts counts the gateways in a row that found the job unfinished, started it and may have died of it.
	Restarts int `json:"restarts,omitempty"`
	// Outage is set once the job has had to wait for a model.
	Outage Outage `json:"outage,omitzero"`
}

// An OpenMessage is one that waits for a pause to end. Transcript is the id of the one in which it is recorded.
type OpenMessage struct {
	chat.Inbound
	Transcript string `json:"transcript"`
}

// A Part places a message within a send that the platform delivers in pieces.
type Part struct {
	// Follows is the event of the part before, and Before the number of parts before.
	Follows string `json:"follows,omitempty"`
	Before  int    `json:"before,omitempty"`
	// Lull is how long to wait for the next part. It is zero unless one is expected.
	Lull time.Duration `json:"lull,omitempty"`
}

// Spoken is what an unfinished turn has told its chat, and what it still has to.
type Spoken struct {
	// Sent has a digest of each text and file that tools have sent. Answered is set if they did so after the latest question.
	Sent     []string `json:"sent"`
	Answered bool     `json:"answered"`
	// Aside is the text written beside the latest tool call, if that may be the answer.
	Aside string `json:"aside"`
	// Remarks follow the answer.
	Remarks []string `json:"remarks"`
}

// An Outage is a job's wait for a model.
type Outage struct {
	Since time.Time `json:"since"`
	Tried time.Time `json:"tried"`
	// Told is set once its chat has heard of the wait, and Reported once an owner has had the cause.
	Told     bool `json:"told,omitempty"`
	Reported bool `json:"reported,omitempty"`
}

// An Asker is the person on whose behalf a job runs. The zero value is a guest.
type Asker struct {
	Trust chat.Trust `json:"trust,omitempty"`
	// Message is the one that asked, without its content, where that is not the job's own.
	Message *chat.Inbound `json:"message,omitempty"`
	// Self is set if the message was typed on the account's own phone.
	Self bool `json:"self,omitempty"`
	// Unlisted is set for a stranger, whom only a wildcard or an open group lets in.
	Unlisted bool `json:"unlisted,omitempty"`
}

// IsOwner reports whether an owner or the operator asks.
func (a Asker) IsOwner() bool { return a.Trust >= chat.Owner }

// A JobRef names a job in any agent's database.
type JobRef struct {
	Session chat.SessionKey `json:"session"`
	Event   string          `json:"event"`
}

// A Wait is why a job cannot run yet. Later jobs of its chat wait behind it.
type Wait struct {
	// Until is when the wait ends by itself. The answer to an approval ends it sooner.
	Until time.Time `json:"until,omitzero"`
	// Jobs must all have ended.
	Jobs []JobRef `json:"jobs,omitempty"`
	// Run must have ended, with all its sequels.
	Run JobRef `json:"run,omitzero"`
	// During names the run of the gateway with which the wait ends at the latest.
	During string `json:"during,omitempty"`
	// Paused is set if the job waits because its chat is, so that a change of the pause ends the wait.
	Paused bool `json:"paused,omitempty"`
}

// IsZero reports whether there is nothing to wait for.
func (w Wait) IsZero() bool {
	return w.Until.IsZero() && len(w.Jobs) == 0 && w.Run == JobRef{} && w.During == ""
}

// Pause makes the job wait for its chat. An outage or a crash that it has met before no longer counts against it.
func (j *Job) Pause(until time.Time) {
	j.Wait, j.Outage, j.Restarts = Wait{Until: until, Paused: true}, Outage{}, 0
}

// Trust returns the job's rights: the least of its asker's, its audience's and its history's.
func (j *Job) Trust() chat.Trust {
	allowed := chat.Local // an owner may read whatever the operator asks for
	if j.Audience.Trust == chat.Guest || j.GuestHistory {
		allowed = j.Granted
	}
	return min(j.Asker.Trust, allowed)
}

// Run names the job together with those that carry on its work after an approval.
func (j *Job) Run() string { return cmp.Or(j.Resumes, j.Event) }

// WorkPartition returns the partition that holds the job's own messages.
func (j *Job) WorkPartition() string {
	if j.Recap {
		return j.Partition + " run " + j.Run()
	}
	return j.Partition
}

// Sequel returns a job that carries on this one's work later, with its rights and for its audience.
// It is a chat of its own, so that the chat which caused it goes on meanwhile.
func (j *Job) Sequel(source Source, id string, now time.Time) Job {
	sequel := Job{
		Event: string(source) + ":" + id, SessionKey: j.SessionKey, Source: source, Resumes: j.Run(), Received: now,
		Asker: j.Asker, Audience: j.Audience, Granted: j.Granted, GuestHistory: j.GuestHistory, Secluded: j.Secluded,
		RuntimeKey: j.RuntimeKey, Partition: j.Partition, KeepsRoute: true, Override: j.Override, Instructions: j.Instructions,
		Light: j.Light, Recap: j.Recap, Task: j.Task, Limits: j.Limits,
		Message: chat.Inbound{Origin: chat.Address{Channel: string(source), Chat: id}, Time: now, Peer: chat.Peer{Kind: chat.Direct, ID: "operator"}, Sender: chat.Person{ID: "operator"}},
	}
	if j.Task != nil {
		sequel.Timeout = j.Timeout
	}
	if j.Source == FromChat {
		sequel.Asker.Message = j.Message.Provenance()
	}
	return sequel
}

// Ref returns the name by which other jobs know this one.
func (j *Job) Ref() JobRef { return JobRef{j.SessionKey, j.Event} }

// OnBehalfOf returns the message whose sender and chat the job is judged by.
func (j *Job) OnBehalfOf() *chat.Inbound { return cmp.Or(j.Asker.Message, &j.Message) }

// Question returns the latest of the chat's messages that the job answers, or nil.
func (j *Job) Question() *chat.Inbound {
	if j.Source == FromChat {
		return &j.Message
	} else if len(j.Open) > 0 {
		return &j.Open[len(j.Open)-1].Inbound
	}
	return nil
}

// EventPrefix is what the event of each message from a chat starts with.
func EventPrefix(at chat.Address) string { return at.Channel + " " + at.Account + " " + at.Chat + " " }

// Exposure is what a message takes over from the turn that wrote it.
type Exposure struct {
	// Outside is set if that turn had read outside content, and Composed if the message's links may be its own.
	Outside  bool `json:"outside,omitempty"`
	Composed bool `json:"composed,omitempty"`
}
