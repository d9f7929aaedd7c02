package irctest

import (
	"crypto/x509"
	"encoding/pem"
	"net/http/httptest"

	"pincer/internal/channel/channeltest"
)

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
