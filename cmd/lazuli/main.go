// Command lazuli works with Lazuli's stack files.
package main

import (
	"os"

	"github.com/lazuli-k8s/lazuli/internal/cli"
)

func main() {
	if cli.New().Execute() != nil {
		os.Exit(1)
	}
}
