// Package irctest runs a real IRC server, ngircd, on loopback, and has a small
// client for playing the people on it. Methods fail the test on any error, so
// call them from the test's goroutine. None of them has a time limit.
package irctest

import (
	"bufio"
	"cmp"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pincer/internal/channel/channeltest"
)

// Host is the address of every Server, and the host in every mask on it.
const Host = "127.0.0.1"

// Options change a Server. The zero value is ready.
type Options struct {
	// Password is asked of every client.
	Password string
	// NickLen is the longest nick; 30 if zero.
	NickLen int
	// TLS adds a TLS port.
	TLS bool
}

// A Server is one ngircd. It does not limit how fast clients may write.
type Server struct {
	// Options take effect at the next Restart.
	Options
	// Port takes plain connections.
	Port int
	// TLSPort and CAFile, which vouches for Host, are set if Options.TLS was at Start.
	TLSPort int
	CAFile  string

	t       testing.TB
	program string
	dir     string
	stop    func() // nil while not running
}

// Start runs a server until the test ends. It skips the test if ngircd is not installed.
func Start(t testing.TB, options Options) *Server {
	t.Helper()
	program, err := exec.LookPath("ngircd")
	if err != nil {
		program, err = exec.LookPath("/usr/sbin/ngircd") // not on an ordinary user's PATH
	}
	if err != nil {
		t.Skip("ngircd is not installed")
	}
	s := &Server{Options: options, t: t, program: program, dir: t.TempDir()}
	t.Cleanup(s.Stop)
	if s.TLS {
		s.writeCertificate()
	}
	// Another process may take a port between our finding it free and ngircd's binding it.
	for range 5 {
		s.Port = s.freePort()
		if s.TLS {
			s.TLSPort = s.freePort()
		}
		err = s.launch()
		if err == nil {
			break
		}
	}
	channeltest.Must(s.t, err)
	return s
}

// Stop kills the server, so that every connection ends without a QUIT.
func (s *Server) Stop() {
	if s.stop != nil {
		s.stop()
		s.stop = nil
	}
}

// Restart stops the server if it is running, and starts it on the same ports.
// Its people and rooms are gone.
func (s *Server) Restart() {
	s.t.Helper()
	s.Stop()
	channeltest.Must(s.t, s.launch())
}

func (s *Server) freePort() int {
	listener, err := net.Listen("tcp", Host+":0")
	channeltest.Must(s.t, err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

func (s *Server) write(name, text string) string {
	path := filepath.Join(s.dir, name)
	channeltest.Must(s.t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// IdleTimeout ends a server that a crashed test left behind.
const config = `[Global]
Name = irc.test
Info = irctest
MotdPhrase = irctest
Listen = %s
Ports = %d
Password = %s
[Limits]
IdleTimeout = 300
MaxConnectionsIP = 0
MaxJoins = 0
MaxNickLength = %d
MaxPenaltyTime = 0
[Options]
DNS = no
Ident = no
PAM = no
IncludeDir =
`

const tlsConfig = `[SSL]
Ports = %d
CertFile = %s
KeyFile = %s
`

// launch returns once the server is listening. Run as root, ngircd reads its
// files before it becomes "nobody", so they can stay private.
func (s *Server) launch() error {
	text, ports := fmt.Sprintf(config, Host, s.Port, s.Password, cmp.Or(s.NickLen, 30)), 1
	if s.TLSPort != 0 {
		text += fmt.Sprintf(tlsConfig, s.TLSPort, s.CAFile, filepath.Join(s.dir, keyFile))
		ports++
	}
	cmd := exec.Command(s.program, "--nodaemon", "--config", s.write("ngircd.conf", text))
	output, err := cmd.StdoutPipe()
	channeltest.Must(s.t, err)
	channeltest.Must(s.t, cmd.Start())
	stop := func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}

	var log strings.Builder
	for lines := bufio.NewScanner(output); lines.Scan() && !strings.HasSuffix(lines.Text(), " ready."); {
		fmt.Fprintln(&log, lines.Text())
	}
	if strings.Count(log.String(), "Now listening on") != ports {
		stop()
		return fmt.Errorf("ngircd did not start:\n%s", log.String())
	}
	s.stop = stop
	go func() { _, _ = io.Copy(io.Discard, output) }() // a full pipe would stall the server
	return nil
}

const keyFile = "key.pem"

// writeCertificate borrows httptest's certificate, which is for Host and is its own CA.
func (s *Server) writeCertificate() {
	lender := httptest.NewTLSServer(nil)
	defer lender.Close()
	private, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	channeltest.Must(s.t, err)
	s.CAFile = s.write("certificate.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})))
	s.write(keyFile, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})))
}
