package operator

// The table of methods. Those without a prefix are OpenClaw's. A method has a
// variable if one of pincer's own commands calls it.
var (
	_    = ordered(define("chat.send", Write, (*Operator).chatSend))
	_    = ordered(define("chat.abort", Write, (*Operator).chatAbort))
	_    = define("chat.history", Read, (*Operator).chatHistory)
	Ask  = define("pincer.ask", Admin, (*Operator).Ask)
	Chat = defineWithSteps("pincer.chat", Admin, (*Operator).Stream)
	Wake = define("wake", Admin, (*Operator).wake)
	_    = define("pincer.file", Admin, (*Operator).file)
	_    = define("pincer.commands", Read, (*Operator).commands)
	_    = define("pincer.markdown", Read, (*Operator).markdown)

	_             = define("sessions.list", Read, (*Operator).sessions)
	_             = define("pincer.search", Read, (*Operator).search)
	DeleteSession = define("pincer.deleteSession", Admin, (*Operator).DeleteSession)
	Pause         = overAgents(define("pincer.sessions.pause", Admin, (*Operator).Pause))
	Resume        = overAgents(define("pincer.sessions.resume", Admin, (*Operator).Resume))
	Reply         = overAgents(define("pincer.sessions.reply", Admin, (*Operator).Reply))
	ListPaused    = overAgents(define("pincer.sessions.paused", Read, (*Operator).ListPaused))
	Import        = defineWithSteps("pincer.import", Admin, (*Operator).importState)
	Compact       = define("pincer.compact", Admin, (*Operator).compact)

	ListNotes = overAgents(define("pincer.notes.list", Read, (*Operator).ListNotes))
	ReadNotes = define("pincer.notes.get", Read, (*Operator).ReadNotes)
	EditNote  = define("pincer.notes.edit", Admin, (*Operator).EditNote)

	_ = define("pincer.memory.list", Admin, (*Operator).listMemory)
	_ = define("pincer.memory.get", Admin, (*Operator).readMemory)
	_ = define("pincer.memory.edit", Admin, (*Operator).editMemory)

	Send       = define("pincer.send", Admin, (*Operator).Send)
	Deliveries = overAgents(define("pincer.deliveries", Read, (*Operator).Deliveries))
	Retry      = overAgents(define("pincer.retry", Admin, (*Operator).Retry))
	Discard    = overAgents(define("pincer.discard", Admin, (*Operator).Discard))

	PairingRequests = define("pincer.pairing", Read, (*Operator).PairingRequests)
	Approve         = define("pincer.approve", Admin, (*Operator).Approve)
	Reject          = define("pincer.reject", Admin, (*Operator).reject)
	Revoke          = define("pincer.revoke", Admin, (*Operator).Revoke)
	Login           = defineWithSteps("pincer.login", Admin, (*Operator).login)
	Logout          = define("pincer.logout", Admin, (*Operator).logout)

	Owners      = define("pincer.owners.list", Read, (*Operator).owners)
	AddOwner    = define("pincer.owners.add", Admin, (*Operator).AddOwner)
	RemoveOwner = define("pincer.owners.remove", Admin, (*Operator).RemoveOwner)

	_             = define("pincer.inbox", Read, (*Operator).inbox)
	ListApprovals = overAgents(define("pincer.approvals.list", Read, (*Operator).ListApprovals))
	Resolve       = overAgents(define("pincer.approvals.resolve", Admin, (*Operator).Resolve))
	RevokeGrant   = overAgents(define("pincer.approvals.revoke", Admin, (*Operator).RevokeGrant))

	CronList   = define("pincer.cron.list", Admin, (*Operator).cronList)
	CronAdd    = define("pincer.cron.add", Admin, (*Operator).cronAdd)
	CronRemove = define("pincer.cron.remove", Admin, (*Operator).cronRemove)
	CronEnable = define("pincer.cron.enable", Admin, (*Operator).cronEnable)
	CronEdit   = define("pincer.cron.edit", Admin, (*Operator).cronEdit)
	CronRuns   = define("pincer.cron.runs", Admin, (*Operator).cronRuns)
	CronStatus = define("pincer.cron.status", Admin, (*Operator).cronStatus)
	CronRun    = define("pincer.cron.run", Admin, (*Operator).cronRun)
	_          = define("pincer.cron.start", Admin, (*Operator).cronStart)

	_ = define("pincer.work", Admin, (*Operator).work)
	_ = define("pincer.work.output", Admin, (*Operator).commandOutput)
	_ = define("pincer.work.stop", Admin, (*Operator).stopWork)

	_ = define("pincer.accounts.list", Admin, (*Operator).listAccounts)
	_ = define("pincer.accounts.save", Admin, (*Operator).saveAccount)
	_ = define("pincer.accounts.remove", Admin, (*Operator).removeAccount)
	_ = define("pincer.models", Admin, (*Operator).models)
	_ = define("pincer.skills", Admin, (*Operator).skills)

	_      = define("health", Read, (*Operator).health)
	Status = define("status", Read, (*Operator).health)
	_      = define("pincer.status", Read, (*Operator).overview)
	_      = define("pincer.cost", Read, (*Operator).cost)
	Why    = define("pincer.why", Read, (*Operator).Why)

	_       = define("agents.list", Read, (*Operator).agents)
	_       = define("pincer.channels", Read, (*Operator).channels)
	_       = define("pincer.routing", Read, (*Operator).routing)
	_       = define("pincer.route", Read, (*Operator).explain)
	_       = define("pincer.providers", Admin, (*Operator).providers)
	_       = define("pincer.setModel", Admin, (*Operator).setModel)
	Self    = define("pincer.self", Read, (*Operator).self)
	Address = define("pincer.address", Admin, (*Operator).address)
)
