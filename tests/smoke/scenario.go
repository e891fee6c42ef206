package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"strings"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/retry"
)

const older, newer = "1.36.8", "1.37.3"

const shop = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: shop}
spec:
  replicas: 2
  selector: {matchLabels: {app: shop}}
  template:
    metadata: {labels: {app: shop}}
    spec:
      terminationGracePeriodSeconds: 2
      containers: [{name: shop, image: busybox, command: [sh, -c, "echo open | tee /tmp/index.html && exec httpd -f -p 8080 -h /tmp"]}]
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: shop}, spec: {minAvailable: 1, selector: {matchLabels: {app: shop}}}}
---
{apiVersion: v1, kind: Service, metadata: {name: shop}, spec: {type: LoadBalancer, selector: {app: shop}, ports: [{port: 80, targetPort: 8080}]}}
`

// The ledger gains a line at each start.
const ledger = `
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: ledger}
spec:
  selector: {matchLabels: {app: ledger}}
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
  template:
    metadata: {labels: {app: ledger}}
    spec:
      terminationGracePeriodSeconds: 2
      containers: [{name: ledger, image: busybox, command: [sh, -c, "echo start >>/data/ledger && exec sleep 86400"], volumeMounts: [{name: data, mountPath: /data}]}]
`

func (s stack) exercise(ctx context.Context, volumes bool) error {
	for _, step := range []struct {
		name   string
		wanted bool
		run    func(context.Context) error
	}{
		{"ask whether the subscription can take it", true, s.askFirst},
		{"create", true, func(ctx context.Context) error { return s.upTo(ctx, older) }},
		{"deploy a workload", true, func(ctx context.Context) error { return s.apply(ctx, shop) }},
		{"use it", true, s.checkShop},
		{"claim a volume", volumes, func(ctx context.Context) error { return s.apply(ctx, ledger) }},
		{"read the volume", volumes, func(ctx context.Context) error { return s.checkLedger(ctx, 1) }},
		{"change nothing", true, func(ctx context.Context) error {
			return s.pulumi(ctx, "up", "--yes", "--refresh", "--expect-no-changes")
		}},
		{"upgrade", true, func(ctx context.Context) error { return s.upTo(ctx, newer) }},
		{"use the workload again", true, s.checkShop},
		{"read the volume on its new node", volumes, func(ctx context.Context) error { return s.checkLedger(ctx, 2) }},
		{"turn workload identity on, which runs each gate a third time, and tag the VMs", true, s.enableIdentity},
		{"exchange a pod's token at Entra ID", true, s.checkIdentity},
		{"check what only Azure can settle", true, func(ctx context.Context) error { return s.checkUnsettled(ctx, volumes) }},
	} {
		if !step.wanted {
			log.Println("not run:", step.name)
			continue
		}
		log.Println("step:", step.name)
		if err := step.run(ctx); err != nil || ctx.Err() != nil {
			return fmt.Errorf("step %q failed: %w", step.name, cmp.Or(err, context.Cause(ctx)))
		}
	}
	return nil
}

const workerCount = "nodePools.general.count"

func (s stack) set(ctx context.Context, path, value string) error {
	return s.pulumi(ctx, "config", "set", "--path", "lazuli:cluster."+path, value)
}

// askFirst previews the cluster with the third worker that it has in later steps, so that a quota is refused now.
func (s stack) askFirst(ctx context.Context) error {
	return errors.Join(s.set(ctx, workerCount, "3"), s.pulumi(ctx, "preview"), s.set(ctx, workerCount, "2"))
}

func (s stack) upTo(ctx context.Context, version string) error {
	if err := s.set(ctx, "kubernetesVersion", version); err != nil {
		return err
	}
	if err := s.pulumi(ctx, "up", "--yes"); err != nil {
		return err
	}
	kubeconfig, err := s.command(ctx, "pulumi", "stack", "output", "kubeconfig", "--show-secrets").Output()
	if err := cmp.Or(err, s.write("kubeconfig", string(kubeconfig))); err != nil {
		return err
	}
	return s.checkNodes(ctx, 5, version)
}

func (s stack) checkNodes(ctx context.Context, count int, version string) error {
	nodes, err := s.kubectl(ctx, "get", "nodes",
		`--output=jsonpath={range .items[*]}{.status.nodeInfo.kubeletVersion} {.status.conditions[?(@.type=="Ready")].status};{end}`)
	if err == nil && strings.Count(nodes, "v"+version+" True;") != count {
		return fmt.Errorf("%d nodes must be Ready on %s, and there are: %s", count, version, nodes)
	}
	return err
}

func (s stack) apply(ctx context.Context, manifest string) error {
	command := s.command(ctx, "kubectl", "apply", "--filename=-")
	command.Stdin = strings.NewReader(manifest)
	return command.Run()
}

// expect waits until what ask returns has this in it.
func expect(ctx context.Context, what, wanted string, ask func() (string, error)) error {
	return retry.Every(ctx, 3*time.Second, 10*time.Minute, func() error {
		if found, err := ask(); err != nil || !strings.Contains(found, wanted) {
			return errors.Join(fmt.Errorf("%s: wanted %q, found %q", what, wanted, found), err)
		}
		return nil
	})
}

func (s stack) expectOf(ctx context.Context, wanted string, args ...string) error {
	return expect(ctx, "kubectl "+args[0], wanted, func() (string, error) { return s.kubectl(ctx, args...) })
}

func (s stack) checkShop(ctx context.Context) error {
	for _, check := range [][]string{
		{"open", "logs", "deployment/shop"},
		{"open", "exec", "deployment/shop", "--", "wget", "-qO-", "-T5", "http://shop.default.svc.cluster.local"},
		{"shop-", "top", "pods"},
	} {
		if err := s.expectOf(ctx, check[0], check[1:]...); err != nil {
			return err
		}
	}
	client := http.Client{Timeout: 5 * time.Second}
	return expect(ctx, "the load balancer", "open", func() (string, error) {
		address, err := s.kubectl(ctx, "get", "service/shop", "--output=jsonpath={.status.loadBalancer.ingress[0].ip}")
		request, requestErr := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address, nil)
		if err := cmp.Or(err, requestErr); err != nil || address == "" {
			return "no address", err
		}
		response, err := client.Do(request)
		if err != nil {
			return "", err
		}
		defer response.Body.Close()
		page, err := io.ReadAll(response.Body)
		return string(page), err
	})
}

func (s stack) checkLedger(ctx context.Context, starts int) error {
	return s.expectOf(ctx, strings.TrimSpace(strings.Repeat("start\n", starts)), "exec", "ledger-0", "--", "cat",
		"/data/ledger")
}
