package e2e_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

// memberVMs lists the members' VM IDs, which change when a VM is replaced.
func (c cluster) memberVMs(t *testing.T) (ids []string) {
	for _, vm := range c.Resources(t, "Microsoft.Compute/virtualMachines") {
		if slices.Contains(members(naming.MaxMembers), vm.Name) {
			ids = append(ids, vm.Properties.VMID)
		}
	}
	return ids
}

// replaceMembers runs an update that must give each member a new VM on its own disk, one at a time and drained.
func (c cluster) replaceMembers(t *testing.T, name string, update func(t *testing.T)) {
	all, disks := members(3), c.Resources(t, "/disks")
	wereDown := c.during(t, name, noFailure, func(t *testing.T) {
		before, drained := c.memberVMs(t), c.expectDrained(t, all...)
		update(t)
		for _, id := range c.memberVMs(t) {
			assert.NotContains(t, before, id)
		}
		drained()
	})
	assert.Equal(t, all, wereDown)
	assert.Equal(t, disks, c.Resources(t, "/disks"))
	c.checkSettled(t, 3, 2)
}

func (c cluster) changeSettings(t *testing.T) {
	all := members(3)
	c.during(t, "a bad API server flag is rolled back and goes no further", noFailure, func(t *testing.T) {
		before := c.processes(t, all[1:]...)
		c.Edit(t, "controlPlane: {apiServer: {extraArgs: {event-ttl: soon}}}")
		assert.Regexp(t,
			`node sandbox-cp-0 failed at step "start the API server".*invalid argument "soon".*back on its previous config`, c.Up().MustFail(t))
		assert.Equal(t, before, c.processes(t, all[1:]...))
		assert.Equal(t, "ok", c.Shell(all[0], "curl -sk https://127.0.0.1:6443/readyz").Must(t))
	})
	c.startImpostor(t)
	tokens := []string{c.newToken(t)}
	c.during(t, "good ones reach every member", noFailure, func(t *testing.T) {
		c.up(t, "controlPlane: {apiServer: {extraArgs: {event-ttl: 2h, enable-admission-plugins: AlwaysPullImages, "+
			"service-account-issuer: 'https://first.example.com'}}}")
		for _, member := range all {
			c.Shell(member, "grep -qs 'event-[t]tl=2h' /proc/[0-9]*/cmdline").Must(t)
		}
	})
	tokens = append(tokens, c.newToken(t))
	c.during(t, "with another issuer, people sign in and are audited", noFailure, func(t *testing.T) {
		c.Edit(t, "controlPlane: {apiServer: {extraArgs: {service-account-issuer: 'https://second.example.com'}}}")
		c.checkSignIn(t)
	})
	rig.Step(t, "the flags have displaced no default", func(t *testing.T) { c.checkDefaultsKept(t, tokens) })
	c.during(t, "with no edit, a damaged member is named and repaired", noFailure, func(t *testing.T) {
		before := c.processes(t, all[:2]...)
		c.Shell(all[2], "rm /var/lib/lazuli/installed.json /etc/kubernetes/manifests/kube-apiserver.yaml").Must(t)
		c.awaitStatus(t, "sandbox-cp-2 reports: ")
		assert.Contains(t, c.Up().Must(t), "warning: sandbox-cp-2 reports: ")
		assert.Equal(t, before, c.processes(t, all[:2]...))
	})
	c.checkSettled(t, 3, 2)
}

func (c cluster) checkDefaultsKept(t *testing.T, formerIssuersTokens []string) {
	assert.Contains(t, c.Kubectl("get", "--raw=/.well-known/openid-configuration").Must(t), `"issuer":"https://second.example.com"`)
	for i, token := range formerIssuersTokens {
		assert.Contains(t, c.Kubectl("--kubeconfig=/dev/null", "--server="+c.server(t), "--insecure-skip-tls-verify",
			"--token="+token, "auth", "whoami").Must(t), "system:serviceaccount:default:default", "of issuer %d", i)
	}
	worker := rig.Names(c.Nodes(t, general))[0]
	assert.Contains(t, c.asKubelet(worker, "DELETE", "namespaces/default/pods/impostor", "").Must(t),
		"can only delete pods with spec.nodeName set to itself")
	assert.Equal(t, "0", c.Kubectl("get", "pod/impostor", "--output=jsonpath={.status.containerStatuses[0].restartCount}").Must(t))
	c.Kubectl("delete", "pod/impostor").Must(t)
	c.awaitStatus(t, "")
}

func TestMemberCount(t *testing.T) {
	c, was := start(t, oneMember), 1
	for _, count := range []int{3, 5, 3, 1, 3} {
		promised := noFailure
		if min(was, count) == 1 {
			promised = apiRestarts
		}
		c.during(t, fmt.Sprintf("%d to %d", was, count), promised, func(t *testing.T) {
			if count < was {
				defer c.expectDrained(t, members(was)[count:]...)()
			}
			c.up(t, fmt.Sprintf("controlPlane: {count: %d}", count))
			c.checkSettled(t, count, 2)
		})
		was = count
	}
	assert.Len(t, c.Resources(t, "/disks"), 5)
}
