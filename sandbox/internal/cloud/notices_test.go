package cloud

import (
	"context"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/sandbox/internal/world"
)

type idleHardware struct{ world.Hardware }

func (idleHardware) Apply(world.World) error                 { return nil }
func (idleHardware) AwaitBoot(context.Context, string) error { return nil }

const (
	withNotice = `"scheduledEventsProfile": {"terminateNotificationProfile": {"enable": true, "notBeforeTimeout": "PT5M"}},`
	asSpot     = `"priority": "Spot", "evictionPolicy": "Delete",`
)

func setWith(profile string) string {
	return located(strings.Replace(setBody, `"osProfile"`, profile+`"osProfile"`, 1))
}

// left returns the set's capacity and its count of instances, once the time has passed.
func (c caller) left(id string, after time.Duration) string {
	time.Sleep(after)
	return fmt.Sprint(at(c.must("GET", id, ""), "sku.capacity"),
		len(c.must("GET", id+"/virtualMachines", "")["value"].([]any)))
}

func TestDeletionsWaitForEveryApprovalOrTheirTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := estate(t)
		c.Hardware = idleHardware{}
		c.must("PUT", set, setWith(withNotice))
		c.must("PATCH", set, `"sku": {"capacity": 1}`)
		events := func(method, body string) []document {
			c.mutex.Lock()
			defer c.mutex.Unlock()
			answer, err := c.scheduledEvents(httptest.NewRequestWithContext(t.Context(), method, eventsPath,
				strings.NewReader(body)), c.find(set+"/virtualMachines/0"))
			require.NoError(t, err)
			return answer.(document)["Events"].([]document)
		}
		seen := events("GET", "")
		require.Len(t, seen, 2, "a machine sees the others' notices")
		for i, want := range []string{"1 3", "1 1"} {
			events("POST", fmt.Sprintf(`{"StartRequests": [{"EventId": %q}]}`, seen[i]["EventId"]))
			assert.Equal(t, want, c.left(set, time.Second))
		}
		c.must("DELETE", set+"/virtualMachines/0", "")
		assert.Equal(t, []string{"0 1", "0 0"}, []string{c.left(set, 299*time.Second), c.left(set, 2*time.Second)})
		time.Sleep(time.Second)
	})
}

func TestMaintenanceRestartsAMachineAfterItsNotice(t *testing.T) {
	for verb, period := range map[string]time.Duration{"redeploy": 10 * time.Minute, "performMaintenance": 15 * time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			c, instance := estate(t), set+"/virtualMachines/0"
			bootsAfter := func(pause time.Duration) int {
				time.Sleep(pause)
				c.mutex.Lock()
				defer c.mutex.Unlock()
				return c.find(instance).machine.boots
			}
			before := bootsAfter(0)
			c.must("POST", instance+"/"+verb, "")
			assert.Equal(t, []int{before, before + 1}, []int{bootsAfter(period - time.Second), bootsAfter(2 * time.Second)})
			assert.Equal(t, "3 3", c.left(set, 0))
		})
	}
}

func TestAnEvictionLowersTheCapacity(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, spot := estate(t), set+"-spot"
		_, code := c.call("PUT", spot, setWith(asSpot+withNotice))
		assert.Equal(t, "InvalidParameter", code)
		_, code = c.call("POST", set+"/virtualMachines/0/simulateEviction", "")
		assert.Equal(t, "OperationNotAllowed", code)

		c.must("PUT", spot, setWith(asSpot))
		c.must("POST", spot+"/virtualMachines/0/simulateEviction", "")
		assert.Equal(t, []string{"3 3", "2 2"}, []string{c.left(spot, 29*time.Second), c.left(spot, 2*time.Second)})
	})
}
