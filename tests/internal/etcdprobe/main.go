// Command etcdprobe runs on a control-plane node. Each second it prints one line: the list of members that the node's own
// etcd gives, or nothing if that does not answer.
package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"time"
)

func main() {
	client := &http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{DialTLSContext: dial}}
	for ; ; time.Sleep(time.Second) {
		if _, err := fmt.Println(listMembers(client)); err != nil {
			return
		}
	}
}

// dial reads the keys afresh, since they are renewed and rotated.
func dial(ctx context.Context, network, address string) (net.Conn, error) {
	const dir = "/etc/kubernetes/pki/etcd/"
	identity, identityErr := tls.LoadX509KeyPair(dir+"healthcheck-client.crt", dir+"healthcheck-client.key")
	authorities, err := os.ReadFile(dir + "ca.crt")
	if err := errors.Join(identityErr, err); err != nil {
		return nil, err
	}
	config := &tls.Config{Certificates: []tls.Certificate{identity}, RootCAs: x509.NewCertPool()}
	config.RootCAs.AppendCertsFromPEM(authorities)
	return (&tls.Dialer{Config: config}).DialContext(ctx, network, address)
}

func listMembers(client *http.Client) string {
	request, err := http.NewRequestWithContext(context.Background(), http.MethodPost,
		"https://127.0.0.1:2379/v3/cluster/member/list", strings.NewReader("{}"))
	if err != nil {
		return ""
	}
	response, err := client.Do(request)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body) // A part of one lists no member.
	return strings.TrimSpace(string(answer))
}
