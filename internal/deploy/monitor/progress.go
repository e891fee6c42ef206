package monitor

import (
	"strings"
	"sync"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/internal/contract/heartbeat"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
	"github.com/lazuli-k8s/lazuli/internal/deploy/health"
)

// progress shows what the members are doing while an update waits for them.
type progress struct {
	run    *pulumi.Context
	source health.Source
	beside pulumi.Resource

	mutex     sync.Mutex
	openGates int
	polling   bool
	shown     string
}

func (p *progress) follow(gate pulumi.Resource) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.openGates++; !p.polling {
		p.polling = true
		go p.poll()
	}
	go func() {
		_, _, _ = engine.Await[pulumi.URN](p.run, gate.URN()) // The engine reports a failure.
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.openGates--
	}()
}

func (p *progress) poll() {
	for {
		time.Sleep(heartbeat.ProgressInterval)
		p.mutex.Lock()
		open := p.openGates > 0
		p.polling = open
		p.mutex.Unlock()
		if !open {
			return
		}
		if metadata, err := p.source.ContainerMetadata(p.run.Context(), layout.ProgressContainer); err == nil {
			p.show(strings.Join(heartbeat.InProgress(metadata, time.Now()), "; "))
		}
	}
}

// show sets the status that Pulumi shows beside the component.
func (p *progress) show(status string) {
	p.mutex.Lock()
	isNew := status != p.shown
	p.shown = status
	p.mutex.Unlock()
	if isNew && status != "" {
		// A lost status must not fail an update.
		_ = p.run.Log.Info(status, &pulumi.LogArgs{Resource: p.beside, Ephemeral: true})
	}
}
