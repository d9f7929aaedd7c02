package gateway

import (
	"strings"

	"pincer/internal/channel"
	"pincer/internal/intake/command"
)

// commandMenu describes the chat commands to platforms that list them.
func commandMenu() []channel.Command {
	var menu []channel.Command
	for _, c := range command.All() {
		argument, summary, _ := strings.Cut(c.Usage, "- ")
		menu = append(menu, channel.Command{Name: c.Name, Summary: summary, Argument: strings.Trim(argument, "[] ")})
	}
	return menu
}
