package rig

import (
	"path/filepath"
	"testing"
)

// Blob calls the blob service of the sandbox's first storage account with curl. On the sandbox's socket every caller is
// the deployer.
func (s Sandbox) Blob(t testing.TB, path string, flags ...string) Command {
	t.Helper()
	url := "http://" + s.Resources(t, "/storageAccounts")[0].Name + ".blob.core.windows.net/" + path
	return s.Program(append([]string{"curl", "-sSf", "--noproxy", "*", "--unix-socket", filepath.Join(s.Home, "socket"), url}, flags...)...)
}

// PutBlob writes one.
func (s Sandbox) PutBlob(t testing.TB, path, content string) {
	t.Helper()
	s.Blob(t, path, "--request", "PUT", "--header", "x-ms-blob-type: BlockBlob", "--data-binary", content).Must(t)
}
