package chaos_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/tests/internal/chaos"
)

const (
	scribeImage = "example.com/scribe:1"
	// The machines reach this address of the sandbox.
	observerAddress = "198.18.0.1:8090"
	ledgerFile      = "/data/ledger"
	// guarded is a Deployment whose budget lets one of its pods go at a time.
	guarded, guardedPods = "guarded", 3
)

var registers = []string{"register-a", "register-b"}

const guardedManifest = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: guarded}
spec:
  replicas: 3
  selector: {matchLabels: {app: guarded}}
  template:
    metadata: {labels: {app: guarded}}
    spec:
      topologySpreadConstraints:
        - {topologyKey: kubernetes.io/hostname, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app: guarded}}}
      containers:
        - name: scribe
          image: ` + scribeImage + `
          args: [run, guarded, "http://` + observerAddress + `"]
          readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 3, failureThreshold: 5}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: guarded}
spec: {minAvailable: 2, selector: {matchLabels: {app: guarded}}}
---
apiVersion: v1
kind: Service
metadata: {name: guarded}
spec: {type: LoadBalancer, selector: {app: guarded}, ports: [{port: 80, targetPort: 8080}]}
`

// ledger is a StatefulSet with a volume, in a namespace of its name. No name is used twice.
type ledger struct {
	name string
	zone int
}

const ledgerManifest = `
apiVersion: v1
kind: Namespace
metadata: {name: %[1]s, labels: {app: ledger}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: ledger, namespace: %[1]s}
spec:
  selector: {matchLabels: {app: ledger}}
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
  template:
    metadata: {labels: {app: ledger}}
    spec:
      nodeSelector: {topology.kubernetes.io/zone: westeurope-%[2]d}
      containers:
        - name: scribe
          image: ` + scribeImage + `
          args: [run, %[1]s, "http://` + observerAddress + `", ` + ledgerFile + `]
          volumeMounts: [{name: data, mountPath: /data}]
`

func (s *turn) startWorkloads() {
	for _, name := range registers {
		s.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + "}, data: {value: first}}")
	}
	s.mark()
	s.startObserver()
	s.apply(guardedManifest)
	for _, zone := range []int{1, 1, 2} {
		s.addLedger(zone)
	}
}

func (s *turn) mark() {
	s.marker = s.number
	s.apply(fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: marker}, data: {value: '%d'}}", s.marker))
}

func (s *turn) addLedger(zone int) {
	added := ledger{fmt.Sprint("ledger-", s.raise("ledgers")), zone}
	s.apply(fmt.Sprintf(ledgerManifest, added.name, zone))
	s.ledgers = append(slices.Clone(s.ledgers), added)
}

// observer keeps all that the program of that name prints.
type observer struct {
	mutex   sync.Mutex
	calls   []chaos.Call
	reports []chaos.Report
}

func (s *turn) startObserver() {
	command := s.Exec(append([]string{
		s.Build(s.t, "tests/chaos/observer"), filepath.Join(s.Home, "kubeconfig"), observerAddress,
	}, registers...)...).Prepare(s.t.Context())
	command.Stdin, command.Stderr = nil, os.Stderr
	input, err := command.StdinPipe()
	require.NoError(s.t, err)
	output, err := command.StdoutPipe()
	require.NoError(s.t, err)
	s.observer, s.historyBegan = &observer{}, time.Now()
	require.NoError(s.t, command.Start())
	s.t.Cleanup(func() { _, _ = input.Close(), command.Wait() }) // Its silence would have failed a step.
	go s.read(json.NewDecoder(output))
}

func (o *observer) read(events *json.Decoder) {
	for {
		var event chaos.Event
		if events.Decode(&event) != nil {
			return
		}
		o.mutex.Lock()
		if event.Call != nil {
			o.calls = append(o.calls, *event.Call)
		} else {
			o.reports = append(o.reports, *event.Report)
		}
		o.mutex.Unlock()
	}
}

func (o *observer) observed() ([]chaos.Call, []chaos.Report) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return slices.Clip(o.calls), slices.Clip(o.reports)
}

// running counts each workload's processes that have reported in the last seconds, and are not stopping.
func (o *observer) running() map[string]int {
	_, reports := o.observed()
	counts, seen := map[string]int{}, map[string]bool{}
	for _, report := range slices.Backward(reports) {
		if time.Since(report.Heard) > 5*time.Second {
			break
		}
		if !seen[report.Process] && !report.IsLast {
			counts[report.Owner]++
		}
		seen[report.Process] = true
	}
	return counts
}
