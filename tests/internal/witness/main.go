// Command witness uses a cluster from outside until its standard input ends, and then prints how that went.
//
//	witness KUBECONFIG NAME_PREFIX SERVICE_URL
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// tally is one client's record. A request has failed only if its one retry did too.
type tally struct {
	// Acknowledged lists the numbers of the requests that succeeded.
	Acknowledged []int
	Retried      int
	Failures     []string
	// LongestGap is the longest time in which no request succeeded.
	LongestGap time.Duration
}

func main() {
	if err := run(os.Args[1], os.Args[2], os.Args[3]); err != nil {
		log.Fatal(err)
	}
}

func run(kubeconfig, prefix, serviceURL string) error {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return err
	}
	credentials, err := rest.TLSConfigFor(config)
	if err != nil {
		return err
	}
	// Unlike client-go's, this client retries nothing by itself, and passes the load balancer every time.
	client := &http.Client{
		Timeout:   10 * time.Second,
		Transport: &http.Transport{TLSClientConfig: credentials, DisableKeepAlives: true},
	}
	ended, end := context.WithCancel(context.Background())
	var report struct{ Writer, Caller tally }
	var clients sync.WaitGroup
	clients.Go(func() {
		report.Writer = repeat(ended, func(number int) error {
			body, err := json.Marshal(corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint(prefix, number)}})
			if err != nil {
				return err
			}
			// A conflict says that the first try was stored.
			return send(client, http.MethodPost, config.Host+"/api/v1/namespaces/default/configmaps", body,
				http.StatusCreated, http.StatusConflict)
		})
	})
	clients.Go(func() {
		report.Caller = repeat(ended, func(int) error {
			return send(client, http.MethodGet, serviceURL, nil, http.StatusOK)
		})
	})
	_, err = io.Copy(io.Discard, os.Stdin)
	end()
	clients.Wait()
	return errors.Join(err, json.NewEncoder(os.Stdout).Encode(report))
}

func repeat(ended context.Context, request func(number int) error) (t tally) {
	lastServed := time.Now()
	for number := 0; ended.Err() == nil; number++ {
		err := request(number)
		if first := err; first != nil {
			t.Retried++
			time.Sleep(time.Second)
			if err = request(number); err != nil {
				t.Failures = append(t.Failures,
					fmt.Sprintf("%s: %v, and then: %v", time.Now().Format(time.TimeOnly), first, err))
			}
		}
		if t.LongestGap = max(t.LongestGap, time.Since(lastServed)); err == nil {
			t.Acknowledged, lastServed = append(t.Acknowledged, number), time.Now()
		}
		time.Sleep(500 * time.Millisecond)
	}
	return t
}

func send(client *http.Client, method, url string, body []byte, accepted ...int) error {
	request, err := http.NewRequestWithContext(context.Background(), method, url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if !slices.Contains(accepted, response.StatusCode) {
		return fmt.Errorf("%s: %.200s", response.Status, answer)
	}
	return err
}
