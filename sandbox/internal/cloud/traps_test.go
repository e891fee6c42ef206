package cloud

import (
	"context"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnUpgradedInstanceCountsAsCurrentButKeepsItsCustomData(t *testing.T) {
	c := estate(t)
	isCurrent := func(number string) any {
		return at(c.must("GET", set+"/virtualMachines/"+number, ""), "properties.latestModelApplied")
	}
	bootData := func(number string) string {
		return string(c.find(set + "/virtualMachines/" + number).machine.customData)
	}
	assert.Equal(t, true, isCurrent("0"))

	c.must("PUT", set,
		located(strings.NewReplacer(`"capacity": 3`, `"capacity": 4`, `"computerNamePrefix"`,
			`"customData": "aGk=", "computerNamePrefix"`).Replace(setBody)))
	assert.Equal(t, []any{false, true}, []any{isCurrent("0"), isCurrent("15")})
	c.must("POST", set+"/manualupgrade", `"instanceIds": ["0"]`)
	assert.Equal(t, []any{true, false}, []any{isCurrent("0"), isCurrent("5")})
	assert.Equal(t, []string{"", "hi"}, []string{bootData("0"), bootData("15")})
}

func TestRunCommands(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := estate(t)
		put := func(name string) {
			c.must("PUT", vm+"/runCommands/"+name, located(`"properties": {"source": {"script": "true"}}`))
		}
		state := func(name string) any {
			time.Sleep(time.Minute)
			return at(c.must("GET", vm+"/runCommands/"+name, ""), "properties.provisioningState")
		}
		put("a")
		put("b")
		assert.Equal(t, []any{"Failed", "Succeeded"}, []any{state("a"), state("b")}, "the later preempts the earlier")
		c.must("DELETE", vm+"/runCommands/b", "")
		put("b")
		assert.Equal(t, "Failed", state("b"), "a name is never run twice")
		c.must("POST", vm+"/deallocate", "")
		_, code := c.call("DELETE", vm+"/runCommands/b", "")
		assert.Equal(t, "OperationNotAllowed", code)
	})
}

func TestANICIsRefusedWhileARuleIsWritten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const firewall = network + "networkSecurityGroups/s"
		c := estate(t)
		c.must("PUT", firewall, located(""))
		c.must("DELETE", firewall+"/securityRules/a", "")
		guarded := located(strings.Replace(nicBody, `{"ipC`, `{"networkSecurityGroup": {"id": "`+firewall+`"}, "ipC`, 1))
		_, code := c.call("PUT", nic, guarded)
		assert.Equal(t, "ReferencedResourceNotProvisioned", code)
		time.Sleep(time.Second)
		c.must("PUT", nic, guarded)
	})
}

func TestARouteComesIntoEffectLater(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const table = network + "routeTables/r"
		c := estate(t)
		c.must("PUT", table, located(`"properties": {"routes": [{"name": "a", "properties":
			{"addressPrefix": "10.244.0.0/24", "nextHopType": "VirtualAppliance", "nextHopIpAddress": "10.0.0.4"}}]}`))
		c.must("PUT", subnet, `"properties": {"addressPrefix": "10.0.0.0/24", "routeTable": {"id": "`+table+`"}}`)
		for _, routes := range []int{1, 2} {
			assert.Len(t, c.world().Networks[0].Ports[0].Routes, routes)
			time.Sleep(routeDelay)
		}
	})
}

func TestCallsAreThrottled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := estate(t)
		c.Throttles = true
		allowed := func(method, id, members string) (calls int) {
			for ; calls < 1000; calls++ {
				if _, code := c.call(method, id, members); code != "" {
					require.Equal(t, "TooManyRequests", code)
					break
				}
			}
			return calls
		}
		assert.Equal(t, 250, allowed("GET", nic, ""))
		time.Sleep(time.Second)
		assert.Equal(t, 25, allowed("GET", nic, ""))
		time.Sleep(time.Minute)
		assert.Equal(t, 36, allowed("GET", vm, ""))
		assert.Equal(t, 36, allowed("GET", set+"/virtualMachines", ""), "each has a bucket of its own")
		assert.Equal(t, 12, allowed("PATCH", set, `"tags": {}`))
		time.Sleep(time.Minute)
		assert.Equal(t, 12, allowed("GET", vm, ""))
		assert.Equal(t, 45,
			allowed("GET", operationsPath+c.start(vm, func(context.Context) (any, error) { return nil, nil }), ""))
	})
}

func TestAFailedVMKeepsItsNICForAWhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := estate(t)
		c.must("DELETE", vm, "")
		_, code := c.call("PUT", vm, located(strings.Replace(vmBody, "Standard_D2s_v5", "huge", 1)))
		require.Equal(t, "InvalidParameter", code)
		_, code = c.call("DELETE", nic, "")
		assert.Equal(t, "NicReservedForAnotherVm", code)
		time.Sleep(3 * time.Minute)
		c.must("DELETE", nic, "")
	})
}

func TestContainerMetadataIsOneStateForBothServices(t *testing.T) {
	const account = group + "/providers/" + storageAccountType + "/store"
	const container = account + "/blobServices/default/containers/box"
	c := estate(t)
	c.must("PUT", account, located(`"kind": "StorageV2", "sku": {"name": "Standard_LRS"}`))
	c.must("PUT", container, "")
	write := func(name, text string) string {
		request := httptest.NewRequestWithContext(t.Context(), "PUT",
			"https://store"+BlobDomain+"/box?restype=container&comp=metadata", nil)
		request.Header.Set("x-ms-meta-"+name, text)
		answer := httptest.NewRecorder()
		(&Blobs{cloud: c.Cloud}).ServeHTTP(answer, AsDeployer(request))
		return answer.Header().Get("x-ms-error-code")
	}
	assert.Empty(t, write("first", "1"))
	assert.Empty(t, write("second", "2"))
	assert.Equal(t, "InvalidMetadata", write("a-b", "3"))
	assert.Equal(t, "MetadataTooLarge", write("large", strings.Repeat("x", 8<<10)))
	assert.Equal(t, document{"second": "2"}, at(c.must("GET", container, ""), "properties.metadata"))
}
