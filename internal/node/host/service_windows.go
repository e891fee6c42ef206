package host

import (
	"context"
	"unsafe"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/svc"
)

// AsService runs work until the service manager, which must have started this process, says to stop.
func AsService(ctx context.Context, name string, work func(context.Context)) error {
	return svc.Run(name, handler(func(requests <-chan svc.ChangeRequest, status chan<- svc.Status) {
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		running := svc.Status{State: svc.Running, Accepts: svc.AcceptStop | svc.AcceptShutdown}
		status <- running
		ended := make(chan struct{})
		go func() { work(ctx); close(ended) }()
		for {
			select {
			case <-ended:
				return
			case request := <-requests:
				if request.Cmd == svc.Stop || request.Cmd == svc.Shutdown {
					running = svc.Status{State: svc.StopPending}
					stop()
				}
				status <- running
			}
		}
	}))
}

type handler func(<-chan svc.ChangeRequest, chan<- svc.Status)

func (h handler) Execute(
	_ []string, requests <-chan svc.ChangeRequest, status chan<- svc.Status,
) (ownCode bool, exitCode uint32) {
	h(requests, status)
	return false, 0
}

// tieToSelf has Windows end a child if this process dies, or the service's next start would find its ports taken.
// The child's own children, such as containerd's shims, go on.
func tieToSelf(pid int) (release func(), err error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	release = func() { _ = windows.CloseHandle(job) } // The child has ended by then.
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE |
		windows.JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		err = assign(job, pid)
	}
	if err != nil {
		release()
	}
	return release, err
}

func assign(job windows.Handle, pid int) error {
	child, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, uint32(pid))
	if err != nil {
		return err
	}
	defer windows.CloseHandle(child) //nolint:errcheck // It was only borrowed.
	return windows.AssignProcessToJobObject(job, child)
}
