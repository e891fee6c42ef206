package host

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/http"
	"time"
)

// Machine is all that the agent does to a machine beyond its files, which it finds by [System.Path].
type Machine interface {
	System
	// Do runs a program to its end.
	Do(ctx context.Context, program string, args ...string) error
	// Run also returns what it printed.
	Run(ctx context.Context, program string, args ...string) (string, error)
	// StaticContainers identifies the running containers of the static pod that has this component label.
	StaticContainers(ctx context.Context, component string) ([]string, error)
	// StopContainer asks one of those to end in good order, and waits until it has.
	StopContainer(ctx context.Context, id string) error
	// KillContainer ends one of those at once.
	KillContainer(ctx context.Context, id string) error
	// RestartNetworkedPods ends the pods from before a time that are not on the host's network. The kubelet starts them
	// again, with new addresses.
	RestartNetworkedPods(ctx context.Context, before time.Time) error
	// PullImage does nothing if containerd has the image.
	PullImage(ctx context.Context, image string) error
	// CheckHealth fails unless a URL on loopback answers 200.
	CheckHealth(ctx context.Context, url string) error
	// Mount mounts a data disk.
	Mount(ctx context.Context, disk Disk) error
	// Space measures the file system that a folder is on.
	Space(dir string) (Space, error)
}

// Disk is a data disk and where it belongs.
type Disk struct {
	LUN          int
	Dir, Options string
	// FormatAs is the label for a disk that is blank. With none, nothing is formatted.
	FormatAs string
	// GrowToGB, if set, is the size that the disk has in Azure. Its file system grows to that.
	GrowToGB int
}

// Space is a file system's, in bytes.
type Space struct{ Free, Total int64 }

// Local is the machine that this runs on.
func Local() Machine { return local{localSystem()} }

type local struct{ System }

func (local) Do(ctx context.Context, program string, args ...string) error {
	return Do(ctx, program, args...)
}

func (local) Run(ctx context.Context, program string, args ...string) (string, error) {
	return Run(ctx, program, args...)
}

func (local) Mount(ctx context.Context, disk Disk) error {
	device, err := findDisk(ctx, disk.LUN)
	if err == nil && disk.FormatAs != "" {
		err = FormatIfBlank(ctx, device, disk.FormatAs)
	}
	if err == nil {
		err = mount(ctx, device, disk.Dir, disk.Options)
	}
	if err != nil || disk.GrowToGB == 0 {
		return err
	}
	return Grow(ctx, device, int64(disk.GrowToGB)<<30)
}

// The controllers' certificates are self-signed, and a health check on loopback sends no secret.
var loopbackClient = &http.Client{Transport: &http.Transport{
	TLSClientConfig:   &tls.Config{InsecureSkipVerify: true},
	DisableKeepAlives: true,
}}

func (local) CheckHealth(ctx context.Context, url string) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := loopbackClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", url, response.Status)
	}
	return nil
}
