package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

const internalShop = `
apiVersion: v1
kind: Service
metadata: {name: internal, annotations: {service.beta.kubernetes.io/azure-load-balancer-internal: "true"}}
spec: {type: LoadBalancer, selector: {app: shop}, ports: [{port: 80, targetPort: 8080}]}
`

// addInternalService returns a check that it answers, from a member, which is not behind it.
func (c cluster) addInternalService(t *testing.T) (check func() error) {
	c.Apply(t, internalShop)
	url := c.serviceURL(t, "internal")
	check = func() error {
		_, err := c.Shell(members(1)[0], "curl -sSf --max-time 3 "+url).Try()
		return err
	}
	rig.Eventually(t, time.Minute, check)
	return check
}

// untagged lists the resources of some types as they are, tags aside.
func (c cluster) untagged(t *testing.T, types ...string) (resources []rig.Resource) {
	for _, kind := range types {
		for _, resource := range c.Resources(t, kind) {
			resource.Tags = nil
			resources = append(resources, resource)
		}
	}
	return resources
}

func (c cluster) editTags(t *testing.T) {
	c.up(t, "nodePools: {general: {zones: null, count: null, minCount: 2, maxCount: 5}}")
	checkInternal := c.addInternalService(t)
	c.ARM("PATCH", c.Resources(t, "/virtualMachineScaleSets")[0].ID, `{"sku": {"capacity": 3}}`).Must(t)
	var controllers []rig.Resource
	rig.Eventually(t, 5*time.Minute, func() error {
		controllers = slices.DeleteFunc(append(c.Resources(t, "/loadBalancers"), c.Resources(t, "/publicIPAddresses")...),
			func(resource rig.Resource) bool { return !strings.Contains(resource.ID, naming.NodesGroup("sandbox")) })
		require.Len(t, controllers, 3)
		for _, balancer := range controllers[:2] {
			if backends := balancer.Properties.BackendAddressPools[0].Properties.LoadBalancerBackendAddresses; len(
				backends) != 3 {
				return fmt.Errorf("%s has the backends %v", balancer.Name, backends)
			}
		}
		return c.CheckNodes(t, general, 3)
	})

	estate := []string{
		"/virtualNetworks", "/networkSecurityGroups", "/routeTables", "/loadBalancers", "/virtualMachineScaleSets",
		"/virtualMachines",
	}
	nodes := rig.Names(c.Nodes(t, ""))
	resources, processes := c.untagged(t, estate...), c.processes(t, nodes...)
	require.Contains(t, fmt.Sprint(resources), "k8s-azure-lb",
		"the cloud controller's rule must be among what is compared")
	for _, refresh := range []string{"false", "true"} {
		c.during(t, "refresh="+refresh, noFailure, func(t *testing.T) {
			c.up(t, "tags: {owner: refresh-"+refresh+"}", "--refresh="+refresh)
			c.CheckTagged(t, "owner", "refresh-"+refresh, controllers...)
			assert.Equal(t, resources, c.untagged(t, estate...))
			assert.Equal(t, processes, c.processes(t, nodes...))
			assert.NoError(t, checkInternal())
		})
	}
	c.during(t, "a roll keeps the live size, and a lower maxCount drains", noFailure, func(t *testing.T) {
		c.changePool(t, "nodePools: {general: {kubelet: {maxPods: 100}, rollout: {maxSurge: 100%}}}",
			rig.Names(c.Nodes(t, general)))
		require.NoError(t, c.CheckNodes(t, general, 3))
		c.changePool(t, "nodePools: {general: {maxCount: 2}}", rig.Names(c.Nodes(t, general))[2:])
	})
	c.checkSettled(t, 1, 2)
}

func (c cluster) destroy(t *testing.T) {
	c.up(t, "protect: true")
	c.addInternalService(t)
	destroy := func(flags ...string) rig.Command { return c.Pulumi(append([]string{"destroy", "--yes"}, flags...)...) }
	c.during(t, "a mistaken one deletes nothing and gives the way forward", noFailure, func(t *testing.T) {
		before := c.Resources(t, "")
		assert.Regexp(t, "(?s)is protected.*remove the `protect` flag.*pulumi up", destroy().MustFail(t))
		assert.Equal(t, before, c.Resources(t, ""))
	})
	rig.Step(t, "one that skips its preview loses no data", func(t *testing.T) {
		objects := c.Kubectl("get", "configmaps,services,deployments", "--output=jsonpath={..uid}")
		before := objects.Must(t)
		assert.Contains(t, destroy("--skip-preview").MustFail(t), "protected")
		require.Empty(t, c.Resources(t, "/virtualMachines"))
		c.Up().Must(t)
		assert.Equal(t, before, objects.Must(t), "with the kubeconfig from before")
		c.checkSettled(t, 1, 2)
		rig.Eventually(t, 5*time.Minute, func() error {
			if balancers := c.Resources(t, "/loadBalancers"); len(balancers) != 4 {
				return fmt.Errorf("the Services' load balancers are not back: %v", balancers)
			}
			_, err := c.Exec("curl", "-sSf", "--max-time", "3", c.serviceURL(t, "shop")).Try()
			return err
		})
	})
	rig.Step(t, "one that is meant works with the Services in place and the API down", func(t *testing.T) {
		c.up(t, "protect: false")
		c.ARM("POST", vmPath(members(1)[0])+"/powerOff").Must(t)
		destroy().Must(t)
		assert.Empty(t, c.Resources(t, ""))
	})
}
