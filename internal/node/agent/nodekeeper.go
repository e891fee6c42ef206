package agent

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/contract/bootscript"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/node/etcd"
	"github.com/lazuli-k8s/lazuli/internal/node/host"
	"github.com/lazuli-k8s/lazuli/internal/pointer"
)

const agentService = "lazuli-node"

// nodeKeeper puts back what the last apply has left on this machine.
type nodeKeeper struct {
	node
	faults *faults

	// firewall is the kernel's listing of the table as it was loaded.
	firewall string
	// lastCNIConfig is when that file was last seen, unless it has been asked for since.
	lastCNIConfig time.Time
}

func (k *nodeKeeper) runOnce(ctx context.Context) error {
	// An apply, and the stop for a restore, wait for the lock meanwhile.
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	var found []fault
	var looked bool
	err := k.whileIdle([]bootscript.Task{bootscript.Apply}, func() error {
		found, looked = k.putBack(ctx), true
		return nil
	})
	if looked {
		k.faults.observe(append(found, k.checkPods(ctx)...)...)
	}
	return err
}

func (k *nodeKeeper) putBack(ctx context.Context) []fault {
	record, _, err := readState[installed](k.system, installedFile)
	if err != nil || record.Version != installedVersion {
		return []fault{faultOf(installedFile, "is missing or damaged, so nothing is put back")}
	}
	// In this order each finds in place what it needs.
	found := k.keepAgent(record.Agent)
	filesFound, outdated := k.keepFiles(ctx, record)
	return slices.Concat(found, filesFound, k.keepKernel(ctx), k.keepPrograms(ctx), k.keepServices(ctx, record, outdated),
		k.keepNetwork(ctx))
}

func (k *nodeKeeper) keepAgent(agent string) (found []fault) {
	if !host.Exists(agent) {
		// Linux keeps the file of a running program, and Windows does not let it go.
		found = append(found, damaged(agent, host.CopyProgram(k.Path("/proc/self/exe"), agent)))
	}
	for _, link := range agentLinks(k.config) {
		if target, _ := os.Readlink(k.Path(link)); target != agent { // What is no link leads nowhere.
			found = append(found, damaged(link, host.Link(agent, k.Path(link))))
		}
	}
	return found
}

// keepFiles also returns the services that may have read a damaged one.
func (k *nodeKeeper) keepFiles(ctx context.Context, record installed) (found []fault, outdated []string) {
	var followed bool
	for i, file := range record.Files {
		content, err := os.ReadFile(k.Path(file.Path))
		switch {
		case err == nil && bytes.Equal(content, file.Content):
		case file.Path == apiServer.manifestFile() && k.isOutOfService():
		// Whoever stops a pod removes the record first, so it is asked for only after the look at the file.
		case !host.Exists(k.Path(installedFile)):
			return found, outdated
		case file.MayChange && isWellFormed(file.Path, content):
			record.Files[i].Content, followed = content, true
		// kubeadm rewrites a file in place, so it is empty for a moment.
		case file.MayChange && err == nil && host.Exists(k.Path(renewalBegun)):
		default:
			err = k.putFileBack(ctx, file)
			if found = append(found, damaged(file.Path, err)); err == nil && file.Service != "" {
				outdated = append(outdated, file.Service)
			}
		}
	}
	if followed && host.Exists(k.Path(installedFile)) {
		if err := k.writeInstalled(record); err != nil {
			found = append(found, damaged(installedFile, err))
		}
	}
	return found, outdated
}

func (k *nodeKeeper) putFileBack(ctx context.Context, file fileCopy) error {
	switch file.Path {
	case layout.KubeletCredential:
		return k.installForKubelet(file.Path, file.Content)
	case etcdPod.manifestFile():
		if err := k.checkEtcdMayStart(ctx); err != nil {
			return err
		}
	}
	return host.WriteFile(k.Path(file.Path), file.Content, file.Mode)
}

// checkEtcdMayStart keeps it from starting on no data, which would found a second cluster, or on that from before a restore.
func (k *nodeKeeper) checkEtcdMayStart(ctx context.Context) error {
	entry := k.etcdEntry(nil)
	if !entry.Disk.HasData() {
		return errors.New("etcd's data is gone")
	}
	agreement, err := entry.Compare(ctx)
	if agreement == etcd.DiskOutdated {
		return errors.New("a restore has begun")
	}
	return err
}

func (k *nodeKeeper) keepKernel(ctx context.Context) (found []fault) {
	if layout.IsWindows(k.config) {
		return nil
	}
	list := func() (string, error) { return k.Run(ctx, "nft", "list", "table", "ip", "lazuli") }
	wasKnown := k.firewall != ""
	if listing, err := list(); err != nil || !wasKnown || listing != k.firewall {
		if err = k.loadFirewall(ctx); err == nil {
			k.firewall, err = list()
		}
		if wasKnown || err != nil {
			found = append(found, damaged("the firewall", err))
		}
	}
	// Pods need these two. The others are tuning, some of which Kubernetes changes.
	for _, name := range []string{"net.ipv4.ip_forward", "net.bridge.bridge-nf-call-iptables"} {
		value, _ := os.ReadFile(k.sysctlPath(name)) // It goes with its module.
		if strings.TrimSpace(string(value)) != cmp.Or(pointer.OrEmpty(k.config.Pool).Sysctls[name], "1") {
			err := cmp.Or(k.Restart(ctx, "systemd-modules-load"), k.Restart(ctx, "systemd-sysctl"))
			return append(found, damaged("the kernel setting "+name, err))
		}
	}
	return found
}

func (k *nodeKeeper) keepPrograms(ctx context.Context) (found []fault) {
	// A mirror that is down must leave time for the services.
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for _, each := range k.programs() {
		if k.damageOf(each) != "" {
			found = append(found, damaged("the program "+each.name, k.install(ctx, each)))
		}
	}
	return found
}

func (k *nodeKeeper) keepServices(ctx context.Context, record installed, outdated []string) (found []fault) {
	services := []string{"systemd-modules-load", "systemd-sysctl", "containerd", "kubelet", "kube-proxy", agentService}
	for _, service := range services {
		isOwn := slices.ContainsFunc(record.Files, func(file fileCopy) bool { return file.Service == service })
		// systemd's own run once at each boot.
		isDown := isOwn && !strings.HasPrefix(service, "systemd-") && !k.IsUp(ctx, service)
		if !isDown && !slices.Contains(outdated, service) {
			continue
		}
		start := k.Start
		if slices.Contains(outdated, service) && service != agentService {
			start = k.Restart
		}
		if err := cmp.Or(k.Enable(ctx, service), start(ctx, service)); err != nil || isDown {
			found = append(found, damaged("the service "+service, err))
		}
	}
	return found
}

func (k *nodeKeeper) keepNetwork(ctx context.Context) (found []fault) {
	if err := k.mapAPIHost(k.config); err != nil {
		found = append(found, damaged("the hosts file", err))
	}
	// A node that registers again is without it for a moment.
	const cniPatience = 30 * time.Second
	switch content, _ := os.ReadFile(k.Path(layout.CNIConfig)); { // None is the damage.
	case !k.config.Cluster.PodNetwork.IsBuiltIn():
	case len(content) > 0:
		k.lastCNIConfig = time.Now()
	case !k.lastCNIConfig.IsZero() && time.Since(k.lastCNIConfig) > cniPatience:
		k.lastCNIConfig = time.Time{}
		found = append(found, damaged(layout.CNIConfig, cmp.Or(os.RemoveAll(k.Path(layout.CNIConfig)), k.takePodRange(ctx))))
	}
	return found
}

// checkPods passes over the controllers while the API server is down, since they then fail through no fault of theirs.
func (k *nodeKeeper) checkPods(ctx context.Context) (found []fault) {
	if k.config.ControlPlane == nil || k.checkPod(ctx, apiServer) != nil {
		return nil
	}
	for _, pod := range []staticPod{controllerManager, scheduler, cloudController} {
		if k.checkPod(ctx, pod) != nil {
			found = append(found, faultOf(pod.name, "does not run; see lazuli logs %s --log %s", k.machine.Name, pod.name))
		}
	}
	return found
}
