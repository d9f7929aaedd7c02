package irc

// The numeric replies that the adapter acts on, named as in the specifications.
const (
	rplWelcome  = "001"
	rplISupport = "005"
	rplUserHost = "302"
	rplTopic    = "332"
	rplNamReply = "353"
	rplLoggedIn = "900"
	rplSASLOK   = "903"
	rplSASLMech = "908"

	errNoSuchNick       = "401"
	errNoSuchServer     = "402"
	errErroneousNick    = "432"
	errNickInUse        = "433"
	errNickCollision    = "436"
	errUnavailable      = "437"
	errTargetTooFast    = "439"
	errServicesDown     = "440"
	errPasswordMismatch = "464"
	errChannelIsFull    = "471"
	errNeedLogin        = "477"
	errJoinThrottled    = "480"
	errRejoinTooSoon    = "495"
	errTargetChange     = "707"
	errNickLocked       = "902"
	errSASLFail         = "904"
	errSASLTooLong      = "905"
	errSASLAborted      = "906"
	errSASLAlready      = "907"
)
