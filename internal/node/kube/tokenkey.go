package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/lazuli-k8s/lazuli/internal/retry"
)

// With the first annotation a member names the key that signs tokens. With the second, the node says that its pods have them.
const tokenKeyWanted, tokenKeyInUse = "lazuli.io/token-key", "lazuli.io/token-key-in-use"

func annotate(ctx context.Context, client kubernetes.Interface, node, name, value string) error {
	patch, _ := json.Marshal(map[string]metav1.ObjectMeta{"metadata": {Annotations: map[string]string{name: value}}}) // Strings.
	_, err := client.CoreV1().Nodes().Patch(ctx, node, types.MergePatchType, patch, metav1.PatchOptions{})
	return IgnoreNotFound(err)
}

// AwaitedTokenKey is the one that a node has yet to confirm, if any. node may be nil.
func AwaitedTokenKey(node *corev1.Node) string {
	if node == nil || node.Annotations[tokenKeyWanted] == node.Annotations[tokenKeyInUse] {
		return ""
	}
	return node.Annotations[tokenKeyWanted]
}

// ConfirmTokenKey answers [RenewTokens].
func ConfirmTokenKey(ctx context.Context, client kubernetes.Interface, node, keyID string) error {
	return annotate(ctx, client, node, tokenKeyInUse, keyID)
}

// RenewTokens has the nodes, a tenth at a time, give their pods tokens of a key. One that is down does so when it is back.
func RenewTokens(ctx context.Context, client kubernetes.Interface, nodes Nodes, keyID string) error {
	all, err := nodes.List(labels.Everything())
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(all, max(1, len(all)/10)) {
		for _, node := range batch {
			if err := retry.Poll(ctx, time.Minute, func() error {
				return annotate(ctx, client, node.Name, tokenKeyWanted, keyID)
			}); err != nil {
				return err
			}
		}
		err := retry.Poll(ctx, 10*time.Minute, func() error {
			for _, asked := range batch {
				if node := nodes.Find(asked.Name); node != nil && node.UID == asked.UID && isAlive(node) &&
					node.Annotations[tokenKeyInUse] != keyID {
					return fmt.Errorf("pods on %s still have tokens of the former key; see lazuli logs %[1]s", node.Name)
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
