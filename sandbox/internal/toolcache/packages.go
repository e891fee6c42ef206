package toolcache

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/gofrs/flock"
)

// NeedPackage makes sure that a program is on the path, installing its Debian package if it can.
func (c Cache) NeedPackage(ctx context.Context, program, debianPackage string) error {
	if _, err := exec.LookPath(program); err == nil {
		return nil
	}
	return c.install(ctx, program, debianPackage)
}

// NeedFile does the same for a file.
func (c Cache) NeedFile(ctx context.Context, path, debianPackage string) error {
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	return c.install(ctx, path, debianPackage)
}

func (c Cache) install(ctx context.Context, needed, debianPackage string) error {
	if _, err := exec.LookPath("apt-get"); err != nil || os.Geteuid() != 0 {
		return fmt.Errorf("the sandbox needs %s; install the package %s", needed, debianPackage)
	}
	c.say("Installing the package %s", debianPackage)
	return c.aptInstall(ctx, debianPackage)
}

// aptInstall waits for other sandboxes, and for the automatic upgrades that a new machine starts with.
func (c Cache) aptInstall(ctx context.Context, debianPackage string) error {
	lock := flock.New(filepath.Join(c.dir, "apt.lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	// One unreachable source fails the update, though the others may have what is wanted.
	updateErr := run(ctx, "", nil, "apt-get", "update")
	if err := run(ctx, "", []string{"DEBIAN_FRONTEND=noninteractive"}, "apt-get", "install", "-y",
		"--option=DPkg::Lock::Timeout=600", "--no-install-recommends", debianPackage); err != nil {
		return errors.Join(updateErr, err)
	}
	return nil
}
