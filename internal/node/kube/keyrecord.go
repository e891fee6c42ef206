package kube

import (
	"context"
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

const keyRecord, keyRecordFormat = "lazuli-keys", "1"

// SettledKeys are those that the cluster's pods and Secrets have been brought to. The record is in etcd, so that a
// restore takes it back with them.
func SettledKeys(ctx context.Context, client kubernetes.Interface) (keys nodeconfig.Keys, err error) {
	record, err := client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(ctx, keyRecord, metav1.GetOptions{})
	if err != nil {
		return keys, IgnoreNotFound(err)
	}
	if record.Data["version"] != keyRecordFormat || json.Unmarshal([]byte(record.Data["keys"]), &keys) != nil {
		return keys, fmt.Errorf("ConfigMap %s is not of format %s; delete it, and run pulumi up", keyRecord, keyRecordFormat)
	}
	return keys, nil
}

// RecordKeys writes what [SettledKeys] reads.
func RecordKeys(ctx context.Context, client kubernetes.Interface, keys nodeconfig.Keys) error {
	content, _ := json.Marshal(keys) // It has only numbers and strings.
	_, err := client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Apply(ctx,
		applycorev1.ConfigMap(keyRecord, metav1.NamespaceSystem).
			WithData(map[string]string{"version": keyRecordFormat, "keys": string(content)}), Owned)
	return err
}
