package repair

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/lazuli-k8s/lazuli/internal/node/kube"
)

const (
	historyName, historyKey = "lazuli-repairs", "repairs.json"
	historyVersion          = 1
)

// history is kept in a ConfigMap. It has the latest repairs that were begun, oldest first.
type history struct {
	Version int     `json:"version"`
	Entries []entry `json:"repairs"`
}

type entry struct {
	Time  time.Time `json:"time"`
	Pool  string    `json:"pool"`
	Node  string    `json:"node"`
	Fault string    `json:"fault"`
}

func readHistory(ctx context.Context, client kubernetes.Interface) (past history, err error) {
	stored, err := client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(ctx, historyName, metav1.GetOptions{})
	if err != nil {
		return past, kube.IgnoreNotFound(err)
	}
	if json.Unmarshal([]byte(stored.Data[historyKey]), &past) != nil || past.Version != historyVersion {
		return past, fmt.Errorf("ConfigMap %s is not of format %d; delete it", historyName, historyVersion)
	}
	return past, nil
}

func (h history) write(ctx context.Context, client kubernetes.Interface) error {
	h.Version = historyVersion
	content, err := json.Marshal(h)
	if err == nil {
		_, err = client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Apply(ctx,
			applycorev1.ConfigMap(historyName, metav1.NamespaceSystem).WithData(map[string]string{historyKey: string(content)}),
			kube.Owned)
	}
	return err
}

func (h *history) add(repair entry) {
	const kept = 200
	h.Entries = append(h.Entries[max(0, len(h.Entries)-kept+1):], repair)
}

// nextRepair is the earliest time for a pool's next. The pause doubles with each since a working node last joined it.
func (h history) nextRepair(pool string, after time.Duration, lastJoin time.Time) (next time.Time) {
	const longestPause = 24 * time.Hour
	pause := after
	for _, repair := range h.Entries {
		if repair.Pool == pool && repair.Time.After(lastJoin) {
			pause = min(2*pause, longestPause)
			next = repair.Time.Add(pause)
		}
	}
	return next
}
