package rig

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

// The folder and the image of the program that tries the pod network.
const (
	WireProgram = "tests/internal/wire"
	WireImage   = "example.com/wire:1"
)

// Wire is a pod that runs that program's server.
type Wire struct {
	sandbox                          Sandbox
	Name, Address, Node, NodeAddress string
}

// StartWire runs one on a node. Its namespace, wires, allows host ports.
func (s Sandbox) StartWire(t testing.TB, name, node string, hostPort int) Wire {
	t.Helper()
	s.Apply(t, "{apiVersion: v1, kind: Namespace, metadata: {name: wires, labels: {pod-security.kubernetes.io/enforce: privileged}}}")
	s.Kubectl("wait", "--for=create", "--namespace=wires", "serviceaccount/default").Must(t)
	s.Apply(t, fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {namespace: wires, name: %[1]s, labels: {app: %[1]s}},
		spec: {nodeName: %s, terminationGracePeriodSeconds: 0,
		containers: [{name: a, image: %q, args: [serve], ports: [{containerPort: 8080, hostPort: %d}]}]}}`, name, node, WireImage, hostPort))
	s.Kubectl("wait", "--for=condition=Ready", "--timeout=3m", "--namespace=wires", "pod/"+name).Must(t)
	status := Decode[corev1.Pod](t, s.Kubectl("get", "--namespace=wires", "pod/"+name, "--output=json")).Status
	return Wire{sandbox: s, Name: name, Address: status.PodIP, Node: node, NodeAddress: status.HostIP}
}

// URL is that of its server.
func (w Wire) URL() string { return "http://" + w.Address + ":8080" }

// Run runs one of the program's commands in the pod.
func (w Wire) Run(args ...string) Command {
	return w.sandbox.Kubectl(append([]string{"exec", "--namespace=wires", w.Name, "--", "/program"}, args...)...)
}
