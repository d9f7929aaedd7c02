// Command pincer connects AI agents to chat platforms.
package main

import (
	"os"

	"pincer/internal/operator/cli"
)

func main() { os.Exit(cli.Main()) }
