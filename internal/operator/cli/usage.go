package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
)

// withUsage adds to a complaint about the command line how the command is written.
func withUsage(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%s\nUsage: %s\nSee: %s --help", strings.TrimSpace(err.Error()), cmd.UseLine(), cmd.CommandPath())
}

// A count is the value of a flag that cannot be negative.
type count int

func (c *count) Set(text string) error {
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return errors.New("it takes a whole number from 0")
	}
	*c = count(n)
	return nil
}

func (c *count) String() string { return strconv.Itoa(int(*c)) }

func (*count) Type() string { return "int" }
