package signaltest

import (
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"pincer/internal/channel/channeltest"
)

const programName = "signal-cli"

// Program returns the path of a signal-cli for the gateway to start. It is the
// test binary under that name, which passes every request on to d.
func (d *Daemon) Program() string {
	path := channeltest.Program(d.t, programName)
	channeltest.Must(d.t, os.WriteFile(path+".url", []byte(d.URL), 0o600))
	return path
}

func init() {
	if filepath.Base(os.Args[0]) == programName {
		fmt.Fprintln(os.Stderr, runProgram())
		os.Exit(1)
	}
}

func runProgram() error {
	option := func(name string) string { return os.Args[slices.Index(os.Args, name)+1] }
	if option("--receive-mode") != "manual" {
		return fmt.Errorf("messages would be lost with %q", os.Args)
	}
	if account := option("-a"); account != selfNumber {
		return fmt.Errorf("User %s is not registered.", account) //nolint:revive,staticcheck // signal-cli's own words
	}
	address, err := os.ReadFile(os.Args[0] + ".url")
	if err != nil {
		return err
	}
	daemon, err := url.Parse(string(address))
	if err != nil {
		return err
	}
	return http.ListenAndServe(option("--http"), httputil.NewSingleHostReverseProxy(daemon))
}
