package slack

import (
	"strings"
	"unicode/utf8"
)

const emojiNames = " 👀eyes 👍+1 👎-1 ✅white_check_mark ✔heavy_check_mark ❌x ❤heart 🔥fire 🎉tada 🤔thinking_face 🙏pray 👋wave" +
	" 👌ok_hand 👏clap 🙌raised_hands 💯100 🚀rocket ⚡zap ⭐star ✨sparkles ⚠warning ❓question ❗exclamation ⏳hourglass_flowing_sand" +
	" ⌛hourglass 🤖robot_face 🧠brain 💡bulb 💬speech_balloon 📝memo 🔍mag 🦀crab 🦞lobster 😀grinning 😂joy 😊blush 🙂slightly_smiling_face 😢cry "

// emojiName returns Slack's name for a common emoji. Anything else is taken to be a name.
func emojiName(emoji string) string {
	emoji = strings.Trim(emoji, ": ")
	first, _ := utf8.DecodeRuneInString(emoji) // a variation selector or a skin tone may follow
	if _, rest, known := strings.Cut(emojiNames, " "+string(first)); known {
		emoji, _, _ = strings.Cut(rest, " ")
	}
	return emoji
}
