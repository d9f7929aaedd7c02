// Command pincer connects AI agents to chat platforms.
package main

import (
	"os"

	"pincer/internal/cli"
)

func main() { os.Exit(cli.Main()) }
