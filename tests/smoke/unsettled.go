package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
)

// checkUnsettled goes on after a failure, since each answer is worth having and a cluster takes long to make.
func (s stack) checkUnsettled(ctx context.Context, volumes bool) (err error) {
	check := func(question string, run func(context.Context) error) {
		if ctx.Err() != nil {
			return
		}
		log.Println("check:", question)
		if failure := run(ctx); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", question, failure))
		}
	}
	check("a process that has come by exec may signal its child", s.checkSignals)
	if volumes {
		check("a scale set with a PremiumV2 disk attached grows and shrinks", s.checkResize)
	}
	check("a failed Run Command blocks no later one", s.checkAfterFailure)
	return err
}

// checkSignals fails where the kernel stacks AppArmor's labels, which containerd's profile does not allow for.
func (s stack) checkSignals(ctx context.Context) error {
	printed, err := s.kubectl(ctx, "exec", "deployment/shop", "--", "sh", "-c",
		`uname -r; cat /proc/self/attr/current 2>&1; sleep 5 & kill $!`)
	if err != nil {
		return fmt.Errorf("%w, with the kernel and the label %q", err, printed)
	}
	return nil
}

const fastLedger = `
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: fast}
provisioner: disk.csi.azure.com
parameters: {skuName: PremiumV2_LRS, cachingMode: None, resourceGroup: %q}
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: fast}
spec:
  selector: {matchLabels: {app: fast}}
  volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: fast, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
  template:
    metadata: {labels: {app: fast}}
    spec:
      terminationGracePeriodSeconds: 2
      containers: [{name: fast, image: busybox, command: [sh, -c, "echo start >>/data/ledger && exec sleep 86400"], volumeMounts: [{name: data, mountPath: /data}]}]
`

func (s stack) checkResize(ctx context.Context) error {
	if err := s.apply(ctx, fmt.Sprintf(fastLedger, naming.MainGroup(s.name))); err != nil {
		return err
	}
	if err := s.expectOf(ctx, "start", "exec", "fast-0", "--", "cat", "/data/ledger"); err != nil {
		return err
	}
	grown := errors.Join(s.set(ctx, workerCount, "3"), s.pulumi(ctx, "up", "--yes"), s.checkNodes(ctx, 6, newer))
	return errors.Join(grown, s.set(ctx, workerCount, "2"), s.upTo(ctx, newer))
}

var failedNode = regexp.MustCompile(`node (\S+) failed at step`)

// checkAfterFailure has a gate fail on a flag. Then its VM must run both kinds of Run Command: that of lazuli logs while the
// failed one is still there, and the gates of the next update.
func (s stack) checkAfterFailure(ctx context.Context) error {
	const flag = "controlPlane.apiServer.extraArgs.event-ttl"
	lazuli := filepath.Join(s.dir, "lazuli")
	if output, err := exec.CommandContext(ctx, "go", "build", "-o", lazuli, "./cmd/lazuli").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	if err := s.set(ctx, flag, "soon"); err != nil {
		return err
	}
	var printed strings.Builder
	up := s.command(ctx, "pulumi", "--non-interactive", "up", "--yes")
	up.Stdout = io.MultiWriter(os.Stdout, &printed)
	log.Println("the next update is meant to fail")
	if up.Run() == nil {
		return errors.New("an update with a bad flag has passed")
	}
	logs := errors.New("the gate's error does not carry the agent's report")
	if node := failedNode.FindStringSubmatch(printed.String()); node != nil {
		logs = s.command(ctx, lazuli, "logs", "--stack", s.name, node[1]).Run()
	}
	return errors.Join(logs, s.set(ctx, flag, "2h"), s.upTo(ctx, newer))
}
