package etcd

import (
	"bytes"
	"context"
	"fmt"

	clientv3 "go.etcd.io/etcd/client/v3"
)

// CheckSecrets fails unless every Secret's stored value starts with a prefix.
func (m Members) CheckSecrets(ctx context.Context, prefix string) error {
	local, err := m.connect(ctx, m.self.Address)
	if err != nil {
		return err
	}
	defer local.Close()
	return checkSecrets(ctx, local, prefix)
}

func checkSecrets(ctx context.Context, store clientv3.KV, prefix string) error {
	const secrets, pageSize = "/registry/secrets/", 100
	for from := secrets; ; {
		page, err := store.Get(ctx, from, clientv3.WithRange(clientv3.GetPrefixRangeEnd(secrets)), clientv3.WithLimit(pageSize))
		if err != nil {
			return err
		}
		for _, stored := range page.Kvs {
			if !bytes.HasPrefix(stored.Value, []byte(prefix)) {
				return fmt.Errorf("%s is not stored under the new key", stored.Key)
			}
			from = string(stored.Key) + "\x00"
		}
		if !page.More {
			return nil
		}
	}
}
