package configedit

import (
	"slices"
	"strings"

	"pincer/internal/channel"
	"pincer/internal/config"
	"pincer/internal/support/json5"
)

// ownKeys are those that pincer reads and OpenClaw 2026.9 rejects: the paths in
// "pincer config schema" that "openclaw config schema" does not allow.
const ownKeys = `
	tools.trust tools.exec.timeoutSec tools.media.audio.models
	agents.defaults.limits agents.defaults.memorySearch agents.defaults.tools
	agents.entries.*.limits agents.entries.*.memorySearch agents.entries.*.skipBootstrap agents.entries.*.timeoutSeconds
	agents.entries.*.userTimezone agents.entries.*.tools.trust agents.entries.*.tools.exec.timeoutSec
	channels.*.listenOnly channels.*.accounts.*.listenOnly channels.whatsapp.accounts.*.actions`

// rootKeys are all that OpenClaw 2026.9 allows at the top of its file.
const rootKeys = `
	$schema accessGroups acp agents approvals attachments auth bindings broadcast browser channels cloudWorkers commands cron
	desktop diagnostics discovery env gateway hooks logging mcp memory messages meta models nodeHost plugins proxy secrets
	security session skills surfaces talk telemetry tools transcripts tts ui update wizard worktreeAcceleration worktreeRoot`

// ownAccountKeys is the same inside a channel's block or one of its accounts.
func ownAccountKeys(channel string) string {
	return map[string]string{
		"discord": `actions.sendMessage apiRoot direct groupAllowFrom groups requireMention selfChatMode sendReadReceipts`,
		"googlechat": `ackReaction ackReactionScope actions apiRoot direct dm.groupChannels dm.groupEnabled selfChatMode sendReadReceipts streaming.mode
			groups.*.allowBots groups.*.allowFrom groups.*.groupPolicy groups.*.tools groups.*.toolsBySender`,
		"imessage": `ackReaction ackReactionScope actions.messages actions.sendMessage allowBots direct dm privateApi replyToMode requireMention selfChatMode
			streaming.mode groups.*.allowBots groups.*.allowFrom groups.*.enabled groups.*.groupPolicy`,
		"irc": `ackReaction ackReactionScope actions allowBots direct dm requireMention sasl selfChatMode sendReadReceipts streaming.mode tlsCaFile
			groups.*.allowBots groups.*.groupPolicy`,
		"line": `ackReaction ackReactionScope actions allowBots apiRoot contextVisibility direct dm requireMention selfChatMode sendReadReceipts
			streaming.mode textChunkLimit groups.*.allowBots groups.*.groupPolicy groups.*.tools groups.*.toolsBySender`,
		"matrix": `actions.sendMessage allowFrom direct dm.groupChannels dm.groupEnabled dmPolicy requireMention selfChatMode sendReadReceipts
			groups.*.allowFrom groups.*.groupPolicy groups.*.toolsBySender`,
		"signal": `ackReaction ackReactionScope actions.messages actions.sendMessage allowBots direct dm requireMention selfChatMode streaming.mode
			groups.*.allowBots groups.*.allowFrom groups.*.enabled groups.*.groupPolicy groups.*.systemPrompt`,
		"slack": `ackReactionScope actions.sendMessage apiRoot direct groupAllowFrom groups selfChatMode sendReadReceipts`,
		"telegram": `ackReactionScope actions.messages allowBots dm requireMention selfChatMode sendReadReceipts timeoutSeconds
			direct.*.allowBots direct.*.requireMention direct.*.topics.*.dmPolicy direct.*.topics.*.requireTopic groups.*.allowBots
			*.*.topics.*.allowBots *.*.topics.*.tools *.*.topics.*.toolsBySender`,
		"whatsapp": `ackReaction ackReactionScope actions.messages allowBots dm name requireMention streaming.mode
			direct.*.allowBots direct.*.allowFrom direct.*.dmPolicy direct.*.enabled direct.*.requireMention direct.*.requireTopic
			direct.*.tools direct.*.toolsBySender groups.*.allowBots groups.*.allowFrom groups.*.enabled groups.*.groupPolicy`,
	}[strings.ToLower(channel)]
}

func (d *Draft) onlyPincerHas(path json5.Path) bool {
	if underAny(path, ownKeys) {
		return true
	}
	if !under(path, "channels.*") {
		return false
	}
	id, inAccount := strings.ToLower(path[1].Key), path[2:]
	if under(inAccount, "accounts.*") {
		inAccount = inAccount[2:]
	}
	return underAny(inAccount, ownAccountKeys(id)) || config.IsOwnSetting(d.source.Catalog.Find(id), inAccount)
}

func underAny(path json5.Path, patterns string) bool {
	return slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool { return under(path, pattern) })
}

// isNewToOpenClaw reports whether setting path in the main config would add a key that OpenClaw rejects.
// A key that is there already stays, since an older release may take it.
func (d *Draft) isNewToOpenClaw(path json5.Path) (bool, error) {
	inPlugin := under(path, "channels.*") && slices.ContainsFunc(d.source.Catalog, func(c *channel.Descriptor) bool { return c.Plugin && strings.EqualFold(c.ID, path[1].Key) })
	if len(path) > 0 && !underAny(path, rootKeys) {
		path = path[:1]
	} else if !inPlugin && !d.onlyPincerHas(path) {
		return false, nil
	}
	t, err := d.locate(d.source.Paths.Config, path)
	return !t.arrives(), err
}
