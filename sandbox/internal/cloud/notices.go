package cloud

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v7"
	"github.com/google/uuid"
)

// notice is a scheduled event, which ends in the deletion or the restart of a machine.
type notice struct {
	id, kind  string
	notBefore time.Time
	approved  bool
}

const terminate, preempt, reboot, redeploy = "Terminate", "Preempt", "Reboot", "Redeploy"

func (n *notice) isMaintenance() bool { return n.kind == reboot || n.kind == redeploy }

// maintain restarts a machine after the least notice that Azure gives.
func (c *Cloud) maintain(machine *record, kind string) (reply, error) {
	if machine.machine.notice != nil {
		return reply{}, refuse(http.StatusConflict, "OperationNotAllowed", "An event is scheduled for the machine already.")
	}
	c.announce(machine, kind, map[string]time.Duration{reboot: 15 * time.Minute, redeploy: 10 * time.Minute}[kind])
	return reply{status: http.StatusNoContent}, nil
}

var noticePeriod = regexp.MustCompile(`^PT([5-9]|1[0-5])M$`)

func isSpot(set *armcompute.VirtualMachineScaleSet) bool {
	return value(set.Properties.VirtualMachineProfile.Priority) == armcompute.VirtualMachinePriorityTypesSpot
}

// terminateNotice returns how long deletions wait for approval, if at all.
func terminateNotice(events *armcompute.ScheduledEventsProfile) (time.Duration, error) {
	profile := value(value(events).TerminateNotificationProfile)
	match := noticePeriod.FindStringSubmatch(value(profile.NotBeforeTimeout))
	switch {
	case !value(profile.Enable):
		return 0, nil
	case match == nil:
		return 0, invalid("InvalidParameter", "notBeforeTimeout must be from PT5M to PT15M.")
	}
	minutes, err := strconv.Atoi(match[1])
	return time.Duration(minutes) * time.Minute, err
}

func checkPriority(set *armcompute.VirtualMachineScaleSet) error {
	model := set.Properties.VirtualMachineProfile
	switch price := value(model.BillingProfile).MaxPrice; {
	case !isSpot(set) && (model.EvictionPolicy != nil || price != nil):
		return invalid("InvalidParameter", "Only a Spot scale set has an eviction policy and a price.")
	case price != nil && *price != -1 && *price <= 0:
		return invalid("InvalidParameter", "maxPrice must be -1 or above 0.")
	case isSpot(set) && value(model.EvictionPolicy) != armcompute.VirtualMachineEvictionPolicyTypesDelete:
		return unsupported("Spot instances that are deallocated when evicted")
	}
	period, err := terminateNotice(model.ScheduledEventsProfile)
	if period > 0 && isSpot(set) {
		return invalid("InvalidParameter", "Terminate notifications cannot be enabled on Spot instances.")
	}
	return err
}

func (c *Cloud) setOf(instance *record) *armcompute.VirtualMachineScaleSet {
	return get[armcompute.VirtualMachineScaleSet](c, new(parentID(instance.id)))
}

// dismiss deletes an instance that its set no longer counts, after the notice that the set asks for.
func (c *Cloud) dismiss(instance *record) {
	// It was checked when it was written.
	period, _ := terminateNotice(c.setOf(instance).Properties.VirtualMachineProfile.ScheduledEventsProfile)
	if period == 0 || c.Hardware == nil || instance.machine.hollow {
		c.drop(instance)
		return
	}
	instance.state = "Deleting"
	c.announce(instance, terminate, period)
}

// deleteInstances lowers the capacity at once, and returns the work that waits for the instances to go.
func (c *Cloud) deleteInstances(instances ...*record) reply {
	for _, instance := range instances {
		if instance.state != "Deleting" {
			*c.setOf(instance).SKU.Capacity--
			c.dismiss(instance)
		}
	}
	return reply{
		status: http.StatusAccepted,
		work:   func(ctx context.Context) (any, error) { return nil, c.awaitGone(ctx, instances) },
	}
}

// deleteVM gives a VM that runs the notice that it asks for.
func (c *Cloud) deleteVM(vm *record) (reply, error) {
	// It was checked when it was written.
	period, _ := terminateNotice(vm.model.(*armcompute.VirtualMachine).Properties.ScheduledEventsProfile)
	if period == 0 || c.Hardware == nil || vm.machine.off {
		return reply{status: http.StatusOK}, c.remove(vm)
	}
	if vm.state != "Deleting" {
		vm.state = "Deleting"
		c.announce(vm, terminate, period)
	}
	return reply{
		status: http.StatusAccepted,
		work:   func(ctx context.Context) (any, error) { return nil, c.awaitGone(ctx, []*record{vm}) },
	}, nil
}

func (c *Cloud) evict(instance *record) (reply, error) {
	if set := c.setOf(instance); set == nil || !isSpot(set) {
		return reply{}, refuse(http.StatusConflict, "OperationNotAllowed", "Only a Spot instance can be evicted.")
	}
	if instance.machine.notice == nil {
		c.announce(instance, preempt, 30*time.Second)
	}
	return reply{status: http.StatusNoContent}, nil
}

func (c *Cloud) announce(instance *record, kind string, period time.Duration) {
	own := &notice{id: uuid.NewString(), kind: kind, notBefore: time.Now().Add(period)}
	instance.machine.notice = own
	go func() {
		for !c.carryOut(instance, own) {
			time.Sleep(200 * time.Millisecond)
		}
		if err := c.apply(); err != nil {
			slog.Error("carry out a scheduled event", "id", instance.id, "error", err)
		}
	}()
}

// carryOut acts on a notice if its time has come. One deletion that is not approved holds back the set's others.
func (c *Cloud) carryOut(instance *record, own *notice) (done bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.find(instance.id) != instance || instance.machine.notice != own {
		return true
	}
	held := !own.approved || slices.ContainsFunc(c.noticed(instance), func(other *record) bool {
		return !own.isMaintenance() && other.machine.notice.kind == terminate && !other.machine.notice.approved
	})
	if held && time.Now().Before(own.notBefore) {
		return false
	}
	if own.isMaintenance() {
		instance.machine.notice, instance.machine.boots = nil, instance.machine.boots+1
		return true
	}
	if instance.state != "Deleting" {
		*c.setOf(instance).SKU.Capacity--
	}
	c.drop(instance)
	return true
}

func (c *Cloud) awaitGone(ctx context.Context, instances []*record) error {
	for {
		c.mutex.Lock()
		remains := slices.ContainsFunc(instances, func(instance *record) bool { return c.find(instance.id) == instance })
		c.mutex.Unlock()
		if !remains {
			return c.apply()
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(200 * time.Millisecond):
		}
	}
}

// noticed lists the machines whose notices a machine sees: all in its scale set, or else itself.
func (c *Cloud) noticed(machine *record) []*record {
	seen := []*record{machine}
	if c.setOf(machine) != nil {
		seen = c.under(parentID(machine.id))
	}
	return slices.DeleteFunc(seen, func(other *record) bool {
		return other.machine == nil || other.machine.notice == nil
	})
}

// scheduledEvents lets any machine approve any event that it sees, as Azure does.
func (c *Cloud) scheduledEvents(r *http.Request, machine *record) (any, error) {
	var approval struct {
		StartRequests []struct{ EventID string }
	}
	if r.Method == http.MethodPost && json.NewDecoder(r.Body).Decode(&approval) != nil {
		return nil, invalid("", "Bad request. The body is not a list of StartRequests.")
	}
	events := []document{}
	for _, instance := range c.noticed(machine) {
		event := instance.machine.notice
		event.approved = event.approved || slices.Contains(approval.StartRequests, struct{ EventID string }{event.id})
		events = append(events, document{
			"EventId":      event.id,
			"EventType":    event.kind,
			"ResourceType": "VirtualMachine",
			"EventStatus":  "Scheduled",
			"EventSource":  "Platform",
			"Resources":    []string{text(toDocument(instance.model), "name")},
			"NotBefore":    event.notBefore.UTC().Format(http.TimeFormat),
		})
	}
	return document{"DocumentIncarnation": len(events), "Events": events}, nil
}
