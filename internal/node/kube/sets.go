package kube

import (
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
)

// SetRecord is what the cluster knows of a scale set. It is kept in a ConfigMap, so that workers
// get their labels without the state store, and a removed pool is still drained as it asked.
type SetRecord struct {
	Version             int               `json:"version"`
	Name                string            `json:"name"`
	Owner               string            `json:"owner"`
	Pool                string            `json:"pool"`
	Zone                int               `json:"zone,omitempty"`
	Labels              map[string]string `json:"labels,omitempty"`
	DrainTimeoutSeconds int               `json:"drainTimeoutSeconds"`
	// Tags names those that Lazuli has put on the set. Others', such as a policy's or a transform's, are left alone.
	Tags []string `json:"tags,omitempty"`
	// RollingTo is the pool's size when a roll to this set began, which surge hides from a later run.
	RollingTo int `json:"rollingTo,omitempty"`
	// RefillTo is the size that the set returns to after losses. It is zero while a rollout has the pool.
	RefillTo           int      `json:"refillTo,omitempty"`
	RepairAfterSeconds int      `json:"repairAfterSeconds,omitempty"`
	Taints             []string `json:"taints,omitempty"`
	// FormerLabels and FormerTaints are those that the pool no longer has, until no Node has them either. A Node's own
	// annotations would not do, since its kubelet can write them.
	FormerLabels []string `json:"formerLabels,omitempty"`
	FormerTaints []string `json:"formerTaints,omitempty"`
}

const (
	setRecordVersion = 1
	setRecordPrefix  = "lazuli-set-"
	setRecordKey     = "set.json"
	setRecordLabel   = naming.LabelDomain + "/set-record"
)

// SetRecords stores [SetRecord] values in kube-system.
type SetRecords struct{ Client kubernetes.Interface }

// Put creates or replaces a record.
func (s SetRecords) Put(ctx context.Context, record SetRecord) error {
	record.Version = setRecordVersion
	content, err := json.Marshal(record)
	if err != nil {
		return err
	}
	_, err = s.Client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Apply(ctx,
		applycorev1.ConfigMap(setRecordPrefix+record.Name, metav1.NamespaceSystem).
			WithLabels(map[string]string{setRecordLabel: "true"}).
			WithData(map[string]string{setRecordKey: string(content)}), Owned)
	return err
}

// Get reads the named set's record.
func (s SetRecords) Get(ctx context.Context, set string) (SetRecord, error) {
	stored, err := s.Client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(ctx, setRecordPrefix+set, metav1.GetOptions{})
	if err != nil {
		return SetRecord{}, err
	}
	return decodeSetRecord(*stored)
}

// List reads every record.
func (s SetRecords) List(ctx context.Context) ([]SetRecord, error) {
	stored, err := s.Client.CoreV1().ConfigMaps(metav1.NamespaceSystem).List(ctx,
		metav1.ListOptions{LabelSelector: setRecordLabel})
	if err != nil {
		return nil, err
	}
	records := make([]SetRecord, len(stored.Items))
	for i, item := range stored.Items {
		if records[i], err = decodeSetRecord(item); err != nil {
			return nil, err
		}
	}
	return records, nil
}

// Delete forgets a set.
func (s SetRecords) Delete(ctx context.Context, set string) error {
	return IgnoreNotFound(s.Client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Delete(ctx, setRecordPrefix+set,
		metav1.DeleteOptions{}))
}

func decodeSetRecord(stored corev1.ConfigMap) (SetRecord, error) {
	var record SetRecord
	if err := json.Unmarshal([]byte(stored.Data[setRecordKey]), &record); err != nil ||
		record.Version != setRecordVersion {
		return record, fmt.Errorf("ConfigMap %s is not a set record of format %d; undo the edit to it", stored.Name,
			setRecordVersion)
	}
	return record, nil
}
