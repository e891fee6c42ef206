// Command lazuli-node is the agent on every Lazuli node.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path"
	"path/filepath"
	"syscall"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/node/agent"
	"github.com/lazuli-k8s/lazuli/internal/node/etcdctl"
)

func main() {
	if filepath.Base(os.Args[0]) == path.Base(layout.Etcdctl) {
		etcdctl.Main()
		return
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	var err error
	if filepath.Base(os.Args[0]) == layout.PolicyPluginName {
		err = agent.RunPolicyPlugin(ctx)
	} else {
		err = agent.Run(ctx, os.Args[1:])
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
