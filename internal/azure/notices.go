package azure

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

const noticesPath = "scheduledevents?api-version=2020-07-01"

// Notice is one of Azure's scheduled events. Every machine of a scale set may see it.
type Notice struct {
	EventID     string `json:"EventId"`
	EventType   string
	EventStatus string
	EventSource string
	Resources   []string
	NotBefore   string
}

// IsDeletion is false for maintenance, after which the VM comes back.
func (n Notice) IsDeletion() bool { return n.EventType == "Terminate" || n.EventType == "Preempt" }

// Notice returns the one that Azure will delete the named VM, or else that it will restart or move it, or else nil.
// A freeze lasts only seconds, and is passed over.
func (m Metadata) Notice(ctx context.Context, vmName string) (maintenance *Notice, err error) {
	var document struct{ Events []Notice }
	if err := m.call(ctx, http.MethodGet, noticesPath, nil, &document); err != nil {
		return nil, err
	}
	for _, notice := range document.Events {
		switch {
		case !slices.ContainsFunc(notice.Resources, func(name string) bool { return strings.EqualFold(name, vmName) }):
		case notice.IsDeletion():
			return &notice, nil
		case notice.EventType == "Reboot" || notice.EventType == "Redeploy":
			maintenance = &notice
		}
	}
	return maintenance, nil
}

// Approve lets Azure go ahead at once, unless that would also speak for other machines.
func (m Metadata) Approve(ctx context.Context, notice Notice) error {
	if len(notice.Resources) > 1 || notice.EventStatus == "Started" {
		return nil
	}
	body, err := json.Marshal(map[string][]map[string]string{"StartRequests": {{"EventId": notice.EventID}}})
	if err != nil {
		return err
	}
	return m.call(ctx, http.MethodPost, noticesPath, body, nil)
}
