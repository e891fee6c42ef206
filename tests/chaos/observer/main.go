// Command observer stands outside a cluster until its standard input ends. It reads and writes ConfigMaps through the API's
// load balancer, hears the workloads' reports, and prints each as a line.
//
//	observer KUBECONFIG ADDRESS CONFIGMAP...
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/lazuli-k8s/lazuli/tests/internal/chaos"
)

const clients = 3

var printing sync.Mutex

func emit(event chaos.Event) {
	printing.Lock()
	err := json.NewEncoder(os.Stdout).Encode(event)
	printing.Unlock()
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	go func() { log.Fatal(http.ListenAndServe(os.Args[2], http.HandlerFunc(hear))) }()
	for client := range clients {
		go use(client, os.Args[1], os.Args[3:])
	}
	_, _ = io.Copy(io.Discard, os.Stdin) // An error ends it as well.
}

func hear(_ http.ResponseWriter, r *http.Request) {
	var report chaos.Report
	if json.NewDecoder(r.Body).Decode(&report) == nil {
		report.Heard = time.Now()
		emit(chaos.Event{Report: &report})
	}
}

func use(client int, kubeconfig string, keys []string) {
	for number := 0; ; number++ {
		time.Sleep(rand.N(time.Second))
		call := chaos.Call{Key: keys[rand.N(len(keys))], IsWrite: rand.N(2) == 0, Began: time.Now()}
		method, body := http.MethodGet, ""
		if call.IsWrite {
			call.Value = fmt.Sprint(client, "-", number)
			method, body = http.MethodPut, fmt.Sprintf(`{"metadata": {"name": %q}, "data": {"value": %q}}`, call.Key, call.Value)
		}
		value, err := send(kubeconfig, method, call.Key, body)
		if call.Ended, call.Failed = time.Now(), err != nil; !call.IsWrite {
			call.Value = value
		}
		if call.IsWrite || !call.Failed {
			emit(chaos.Event{Call: &call})
		}
	}
}

// send retries nothing, and takes a new connection and the newest kubeconfig each time.
func send(kubeconfig, method, name, body string) (string, error) {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return "", err
	}
	credentials, err := rest.TLSConfigFor(config)
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(context.Background(), method,
		config.Host+"/api/v1/namespaces/default/configmaps/"+name, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/json")
	client := http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{TLSClientConfig: credentials, DisableKeepAlives: true}}
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		var stored struct{ Data struct{ Value string } }
		err = json.NewDecoder(response.Body).Decode(&stored)
		return stored.Data.Value, err
	case http.StatusNotFound:
		// Nobody deletes one, so this must not pass for an outage.
		if method == http.MethodGet {
			return "not found", nil
		}
	}
	return "", fmt.Errorf("the API answered %s", response.Status)
}
