// Command lazuli-sandbox runs a local stand-in for Azure.
package main

import (
	"os"

	"github.com/lazuli-k8s/lazuli/sandbox/internal/cli"
)

func main() { os.Exit(cli.Main()) }
