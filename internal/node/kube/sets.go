package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/contract/ownership"
)

// SetRecord is what the control plane knows of a scale set, beyond what Azure does.
type SetRecord struct {
	Version int    `json:"version"`
	Name    string `json:"name"`
	// UniqueID tells the set from an earlier one of its name. Earlier releases have left it out.
	UniqueID            string            `json:"uniqueId,omitempty"`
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
	RenewImage         bool     `json:"renewImage,omitempty"`
	Taints             []string `json:"taints,omitempty"`
	// FormerLabels and FormerTaints are those that the pool no longer has, until no Node has them either. A Node's own
	// annotations would not do, since its kubelet can write them.
	FormerLabels []string `json:"formerLabels,omitempty"`
	FormerTaints []string `json:"formerTaints,omitempty"`
	// Claimed says that the state store which holds this record has held the claim of its pool too.
	Claimed bool `json:"claimed,omitempty"`
	ownership.Removal
}

const (
	setRecordVersion = 1
	setRecordPrefix  = "lazuli-set-"
	setRecordKey     = "set.json"
	setRecordLabel   = naming.LabelDomain + "/set-record"
)

// KeptSize is how many workers the control plane keeps in the set by itself.
func (r SetRecord) KeptSize() int {
	if r.Removing {
		return 0
	}
	return r.RefillTo
}

// Encode returns the record as it is stored.
func (r SetRecord) Encode() []byte {
	r.Version = setRecordVersion
	content, _ := json.Marshal(r) // It has nothing that JSON cannot hold.
	return content
}

// DecodeSetRecord returns nil for anything but a record of the named set.
func DecodeSetRecord(set string, content []byte) *SetRecord {
	var record SetRecord
	if json.Unmarshal(content, &record) != nil || record.Version != setRecordVersion || record.Name != set {
		return nil
	}
	return &record
}

// SetRecords has a copy of each [SetRecord] in kube-system, so that workers get their labels without the state store.
type SetRecords struct{ Client kubernetes.Interface }

// Put creates or replaces a record.
func (s SetRecords) Put(ctx context.Context, record SetRecord) error {
	_, err := s.Client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Apply(ctx,
		applycorev1.ConfigMap(setRecordPrefix+record.Name, metav1.NamespaceSystem).
			WithLabels(map[string]string{setRecordLabel: "true"}).
			WithData(map[string]string{setRecordKey: string(record.Encode())}), Owned)
	return err
}

// Edit hands change the set's record, or nil if that is lost or damaged, and writes any that it returns. It fails if
// another has written meanwhile.
func (s SetRecords) Edit(ctx context.Context, set string, change func(*SetRecord) (*SetRecord, error)) error {
	all := s.Client.CoreV1().ConfigMaps(metav1.NamespaceSystem)
	stored, missing := all.Get(ctx, setRecordPrefix+set, metav1.GetOptions{})
	if IgnoreNotFound(missing) != nil {
		return missing
	}
	if missing != nil {
		stored = &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: setRecordPrefix + set}}
	}
	record, err := change(decodeConfigMap(stored))
	if record == nil || err != nil {
		return err
	}
	content := string(record.Encode())
	if stored.Data[setRecordKey] == content && metav1.HasLabel(stored.ObjectMeta, setRecordLabel) {
		return nil
	}
	metav1.SetMetaDataLabel(&stored.ObjectMeta, setRecordLabel, "true")
	if stored.Data = map[string]string{setRecordKey: content}; missing != nil {
		_, err = all.Create(ctx, stored, metav1.CreateOptions{FieldManager: Owned.FieldManager})
	} else {
		_, err = all.Update(ctx, stored, metav1.UpdateOptions{FieldManager: Owned.FieldManager})
	}
	return err
}

// Get reads the named set's record.
func (s SetRecords) Get(ctx context.Context, set string) (SetRecord, error) {
	stored, err := s.Client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(ctx, setRecordPrefix+set, metav1.GetOptions{})
	if err != nil {
		return SetRecord{}, err
	}
	if record := decodeConfigMap(stored); record != nil {
		return *record, nil
	}
	return SetRecord{}, fmt.Errorf("ConfigMap %s is not a set record of format %d", stored.Name, setRecordVersion)
}

// List reads every record that is not damaged.
func (s SetRecords) List(ctx context.Context) (records []SetRecord, err error) {
	stored, err := s.Client.CoreV1().ConfigMaps(metav1.NamespaceSystem).List(ctx,
		metav1.ListOptions{LabelSelector: setRecordLabel})
	if err != nil {
		return nil, err
	}
	for _, item := range stored.Items {
		if record := decodeConfigMap(&item); record != nil {
			records = append(records, *record)
		}
	}
	return records, nil
}

// Delete forgets a set.
func (s SetRecords) Delete(ctx context.Context, set string) error {
	return IgnoreNotFound(s.Client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Delete(ctx, setRecordPrefix+set,
		metav1.DeleteOptions{}))
}

func decodeConfigMap(stored *corev1.ConfigMap) *SetRecord {
	return DecodeSetRecord(strings.TrimPrefix(stored.Name, setRecordPrefix), []byte(stored.Data[setRecordKey]))
}
