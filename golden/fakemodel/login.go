package fakemodel

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"
)

// Login stands in for the service that renews claude's tokens, whose address is fixed.
// It is a proxy that forwards nothing: every tunnel ends at its own server.
type Login struct {
	// Certificate is for the CLI to trust, in PEM.
	Certificate []byte
	server      *httptest.Server
}

// NewLogin returns a Login that gives out the tokens renewed-access and renewed-refresh.
func NewLogin() (*Login, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "fake login"}, DNSNames: []string{"platform.claude.com"},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true,
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/oauth/token") {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, encode(object{"access_token": "renewed-access", "refresh_token": "renewed-refresh", "expires_in": 36000, "scope": "user:inference user:profile"}))
	}))
	server.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{signed}, PrivateKey: key}}}
	server.StartTLS()
	return &Login{pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}), server}, nil
}

// Close stops its server.
func (l *Login) Close() { l.server.Close() }

func (l *Login) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodConnect || !strings.HasPrefix(r.Host, "platform.claude.com") {
		http.NotFound(w, r)
		return
	}
	far, err := net.Dial("tcp", l.server.Listener.Addr().String())
	if err != nil {
		return
	}
	defer func() { _ = far.Close() }()
	near, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer func() { _ = near.Close() }()
	fmt.Fprint(near, "HTTP/1.1 200 OK\r\n\r\n")
	go func() { _, _ = io.Copy(near, far) }()
	_, _ = io.Copy(far, near)
}
