// Command download is for a machine that has Go and no curl. It prints a file once that has proved to have the right sum.
//
//	download URL SHA256
package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"time"
)

func main() {
	ctx, cancel := context.WithTimeout(context.Background(), 15*time.Minute)
	err := download(ctx, os.Args[1], os.Args[2], os.Stdout)
	cancel()
	if err != nil {
		log.Fatal(err)
	}
}

func download(ctx context.Context, url, sum string, out io.Writer) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", url, response.Status)
	}
	content, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	if found := fmt.Sprintf("%x", sha256.Sum256(content)); found != sum {
		return fmt.Errorf("%s has the SHA-256 %s, and not %s", url, found, sum)
	}
	_, err = out.Write(content)
	return err
}
