package monitor

import (
	"errors"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/deploy/health"
)

// CheckWorkers fails an update that began with a broken part on a worker, unless that is gone by its end. Nothing may
// wait for this, or a worker that lies could hold up every change.
func (m *Monitor) CheckWorkers() error {
	if m.Before.WorkerFault() == "" {
		return nil
	}
	for {
		// A rollout may be about to replace the worker.
		wasBusy := m.progress.hasOpenGates()
		err := m.await(20*time.Second, func(state health.State) error {
			if fault := state.WorkerFault(); fault != "" {
				return errors.New("a worker is damaged: " + fault)
			}
			return nil
		})
		if err == nil || (!wasBusy && !m.progress.hasOpenGates()) {
			return err
		}
		// Resource Manager allows few reads, and a rollout may take hours.
		for m.progress.hasOpenGates() {
			time.Sleep(time.Second)
		}
	}
}

func (p *progress) hasOpenGates() bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.openGates > 0
}
