// Package etcdtest makes etcd's files without running it.
package etcdtest

import (
	"os"
	"path/filepath"

	"go.etcd.io/etcd/server/v3/storage/backend"
	"go.etcd.io/etcd/server/v3/storage/schema"
	"go.uber.org/zap"
)

// WriteDatabase puts one with no keys in a data folder.
func WriteDatabase(dataDir string) error {
	path := filepath.Join(dataDir, "member", "snap", "db")
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	database := backend.NewDefaultBackend(zap.NewNop(), path)
	writes := database.BatchTx()
	writes.LockOutsideApply()
	for _, bucket := range schema.AllBuckets {
		writes.UnsafeCreateBucket(bucket)
	}
	writes.Unlock()
	return database.Close()
}
