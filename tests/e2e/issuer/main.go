// Command issuer serves an OpenID Connect issuer's public documents: issuer ADDRESS URL.
// It reads a quoted RSA key and certificate from its input, and ends when that does.
package main

import (
	"crypto/rsa"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"time"
)

func main() {
	var credential []byte
	if _, err := fmt.Scanf("%q", &credential); err != nil {
		log.Fatal(err)
	}
	identity, err := tls.X509KeyPair(credential, credential)
	if err != nil {
		log.Fatal(err)
	}
	modulus := base64.RawURLEncoding.EncodeToString(identity.PrivateKey.(*rsa.PrivateKey).N.Bytes())
	for path, document := range map[string]string{
		"/.well-known/openid-configuration": fmt.Sprintf(`{"issuer": %q, "jwks_uri": %q}`, os.Args[2],
			os.Args[2]+"/keys"),
		"/keys": fmt.Sprintf(
			`{"keys": [{"kty": "RSA", "alg": "RS256", "use": "sig", "e": "AQAB", "n": %q}]}`, modulus),
	} {
		http.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, document) // The caller may have gone.
		})
	}
	server := http.Server{
		Addr:              os.Args[1],
		ReadHeaderTimeout: time.Minute,
		TLSConfig:         &tls.Config{Certificates: []tls.Certificate{identity}},
	}
	go func() { log.Fatal(server.ListenAndServeTLS("", "")) }()
	_, _ = io.Copy(io.Discard, os.Stdin) // Any end will do.
}
