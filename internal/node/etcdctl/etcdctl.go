// Package etcdctl is etcd's own command, set up for the member that it runs on.
package etcdctl

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"go.etcd.io/etcd/etcdctl/v3/ctlv3"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
)

// Main runs the command of this process's arguments, and exits if it fails.
func Main() {
	const dir = layout.PKIDir + "/etcd/"
	for flag, value := range map[string]string{
		"endpoints": fmt.Sprint("https://127.0.0.1:", layout.EtcdClientPort),
		"cacert":    dir + "ca.crt",
		"cert":      dir + "healthcheck-client.crt",
		"key":       dir + "healthcheck-client.key",
	} {
		// etcdctl refuses a flag that its variable gives too.
		isGiven := slices.ContainsFunc(os.Args, func(arg string) bool { return strings.HasPrefix(arg+"=", "--"+flag+"=") })
		if variable := "ETCDCTL_" + strings.ToUpper(flag); !isGiven && os.Getenv(variable) == "" {
			_ = os.Setenv(variable, value) // The name is well formed.
		}
	}
	ctlv3.MustStart()
}
