package etcd

import (
	"bytes"
	"context"
	"errors"

	"go.etcd.io/bbolt"
	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/storage/schema"
)

// WithKeys lends this member's keys and values.
func (m Members) WithKeys(ctx context.Context, use func(clientv3.KV) error) error {
	local, err := m.connect(ctx, m.self.Address)
	if err != nil {
		return err
	}
	defer local.Close()
	return use(local)
}

// ReadSnapshot returns the latest value of each key in a snapshot's file that starts with one of the prefixes.
func ReadSnapshot(path string, prefixes ...string) (map[string][]byte, error) {
	database, err := bbolt.Open(path, 0o400, &bbolt.Options{ReadOnly: true})
	if err != nil {
		return nil, err
	}
	values := map[string][]byte{}
	err = database.View(func(tx *bbolt.Tx) error {
		// The bucket has every revision in order. A deletion is one with no version.
		return tx.Bucket(schema.Key.Name()).ForEach(func(_, stored []byte) error {
			var revision mvccpb.KeyValue
			err := revision.Unmarshal(stored)
			for _, prefix := range prefixes {
				if revision.Version == 0 {
					delete(values, string(revision.Key))
				} else if bytes.HasPrefix(revision.Key, []byte(prefix)) {
					values[string(revision.Key)] = revision.Value
				}
			}
			return err
		})
	})
	return values, errors.Join(err, database.Close())
}
