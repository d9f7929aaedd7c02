package irctest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"time"

	"pincer/internal/channel/channeltest"
)

const keyFile = "key.pem"

// writeCertificate makes a certificate for Host that is its own CA.
func (s *Server) writeCertificate() {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	channeltest.Must(s.t, err)
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "irctest"},
		IPAddresses: []net.IP{net.ParseIP(Host)},
		NotBefore:   time.Now().Add(-time.Hour),
		NotAfter:    time.Now().Add(24 * time.Hour),
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	channeltest.Must(s.t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	channeltest.Must(s.t, err)
	s.CAFile = s.write("certificate.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})))
	s.write(keyFile, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})))
}
