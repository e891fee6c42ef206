package host

import (
	"context"
	_ "embed" // For the script.
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/svc"
	"golang.org/x/sys/windows/svc/mgr"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/retry"
)

func localSystem() System { return serviceManager{} }

// serviceManager registers each service as the agent's "supervise". Run by Windows itself, the kubelet would
// log nowhere, and nothing could come before its start.
type serviceManager struct{}

func (serviceManager) Path(path string) string { return filepath.FromSlash(layout.WindowsDrive + path) }

//go:embed setup.ps1
var setUpScript []byte

func (m serviceManager) SetUp(ctx context.Context) (func(context.Context) error, error) {
	script := m.Path(layout.StateDir + "/setup.ps1")
	if err := WriteFile(script, setUpScript, 0o600); err != nil {
		return nil, err
	}
	output, err := Run(ctx, "powershell.exe", "-NoProfile", "-NonInteractive", "-ExecutionPolicy", "Bypass", "-File",
		script,
		m.Path(layout.StateDir), filepath.Dir(m.Path(layout.KubeletCredential)))
	if err != nil || !strings.Contains(output, "restart: Yes") {
		return nil, err
	}
	return func(ctx context.Context) error {
		// The pause lets the extension that runs this report first.
		err := Do(ctx, "shutdown.exe", "/r", "/t", "20", "/d", "p:2:4")
		if exit, ok := errors.AsType[*exec.ExitError](err); ok &&
			exit.ExitCode() == int(windows.ERROR_SHUTDOWN_IS_SCHEDULED) {
			return nil
		}
		return err
	}, nil
}

func (m serviceManager) with(name string, use func(*mgr.Service) error) error {
	manager, err := mgr.Connect()
	if err != nil {
		return err
	}
	defer manager.Disconnect() //nolint:errcheck // The work is done by then.
	service, err := manager.OpenService(name)
	if errors.Is(err, windows.ERROR_SERVICE_DOES_NOT_EXIST) {
		service, err = manager.CreateService(name, m.Path(layout.Agent+".exe"), mgr.Config{
			DisplayName: name,
			StartType:   mgr.StartAutomatic,
		}, "supervise", name)
	}
	if err != nil {
		return err
	}
	defer service.Close()
	return use(service)
}

func (m serviceManager) Enable(_ context.Context, name string) error {
	const forgetFailuresAfterSeconds = 60
	return m.with(name, func(service *mgr.Service) error {
		config, err := service.Config()
		if err == nil && config.StartType != mgr.StartAutomatic {
			config.StartType = mgr.StartAutomatic
			err = service.UpdateConfig(config)
		}
		if err != nil {
			return err
		}
		return service.SetRecoveryActions([]mgr.RecoveryAction{{
			Type:  mgr.ServiceRestart,
			Delay: restartPause,
		}}, forgetFailuresAfterSeconds)
	})
}

func (m serviceManager) IsUp(_ context.Context, name string) (up bool) {
	err := m.with(name, func(service *mgr.Service) error {
		status, statusErr := service.Query()
		config, configErr := service.Config()
		up = status.State == svc.Running && config.StartType == mgr.StartAutomatic
		return errors.Join(statusErr, configErr)
	})
	return up && err == nil
}

func (m serviceManager) Start(_ context.Context, name string) error {
	err := m.with(name, func(service *mgr.Service) error { return service.Start() })
	if errors.Is(err, windows.ERROR_SERVICE_ALREADY_RUNNING) {
		return nil
	}
	return err
}

func (m serviceManager) Restart(ctx context.Context, name string) error {
	err := m.with(name, func(service *mgr.Service) error {
		return retry.Poll(ctx, time.Minute, func() error {
			status, err := service.Query()
			if err != nil || status.State == svc.Stopped {
				return err
			}
			_, err = service.Control(svc.Stop)
			return errors.Join(errors.New(name+" has not stopped"), err)
		})
	})
	if err != nil {
		return err
	}
	return m.Start(ctx, name)
}

func (m serviceManager) Log(_ context.Context, name string) string {
	log, _ := os.ReadFile(m.Path(layout.ServiceLogDir + "/" + name + ".log")) // One that never started has none.
	return string(log)
}
