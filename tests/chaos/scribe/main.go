// Command scribe is the workload of make chaos.
//
//	scribe run OWNER OBSERVER_URL [FILE]   reports each second, after adding a line to FILE, and answers on port 8080
//	scribe read FILE                       prints the file
//	scribe get URL                         fails unless the URL answers
package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/lazuli-k8s/lazuli/tests/internal/chaos"
)

func main() {
	var err error
	switch args := slices.Concat(os.Args[2:], []string{""}); os.Args[1] {
	case "run":
		err = run(args[0], args[1], args[2])
	case "read":
		err = read(args[0])
	default:
		err = call(http.MethodGet, args[0], nil)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func run(owner, observer, path string) error {
	stopped, release := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer release()
	// It is ready only once the observer knows of it.
	serve := sync.OnceFunc(func() {
		go func() {
			log.Fatal(http.ListenAndServe(":8080", http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})))
		}()
	})
	report := chaos.Report{Owner: owner, Process: os.Getenv("HOSTNAME") + "/" + rand.Text()[:8]}
	for number := 0; ; number++ {
		if report.IsLast = stopped.Err() != nil; path != "" {
			report.Line = fmt.Sprint(owner, " ", report.Process, " ", number)
			if err := store(path, report.Line); err != nil {
				return err
			}
		}
		body, err := json.Marshal(report)
		if err != nil {
			return err
		}
		if err := call(http.MethodPost, observer, body); err != nil {
			log.Print(err)
			time.Sleep(200 * time.Millisecond)
			continue
		}
		if serve(); report.IsLast {
			return nil
		}
		select {
		case <-stopped.Done():
		case <-time.After(time.Second):
		}
	}
}

// store returns once the line, and the file's name, have reached the disk.
func store(path, line string) error {
	file, fileErr := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	dir, dirErr := os.Open(filepath.Dir(path))
	if err := errors.Join(fileErr, dirErr); err != nil {
		return err
	}
	_, err := fmt.Fprintln(file, line)
	return errors.Join(err, file.Sync(), dir.Sync(), file.Close(), dir.Close())
}

func read(path string) error {
	content, err := os.ReadFile(path)
	if err == nil {
		_, err = os.Stdout.Write(content)
	}
	return err
}

func call(method, url string, body []byte) error {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	return response.Body.Close()
}
