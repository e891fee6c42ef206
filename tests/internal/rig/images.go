package rig

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
)

func archive(t testing.TB, files map[string][]byte) []byte {
	tree := fstest.MapFS{}
	for name, content := range files {
		tree[name] = &fstest.MapFile{Data: content, Mode: 0o755}
	}
	var packed bytes.Buffer
	writer := tar.NewWriter(&packed)
	require.NoError(t, writer.AddFS(tree))
	require.NoError(t, writer.Close())
	return packed.Bytes()
}

// LoadProgram makes an image of the program in one of the repository's folders, which trusts the sandbox's public CA.
func (s Sandbox) LoadProgram(t testing.TB, dir string, names ...string) {
	t.Helper()
	program, err := os.ReadFile(s.Build(t, dir))
	require.NoError(t, err)
	trusted, err := os.ReadFile(filepath.Join(s.Home, "public-cas.pem"))
	require.NoError(t, err)
	tags, err := json.Marshal(names)
	require.NoError(t, err)
	layer, path := archive(t, map[string][]byte{"program": program, "cas.pem": trusted}), filepath.Join(t.TempDir(), "image.tar")
	require.NoError(t, os.WriteFile(path, archive(t, map[string][]byte{
		"manifest.json": fmt.Appendf(nil, `[{"Config": "config.json", "RepoTags": %s, "Layers": ["layer.tar"]}]`, tags),
		"config.json": fmt.Appendf(nil, `{"os": "linux", "architecture": "amd64",
			"config": {"Entrypoint": ["/program"], "Env": ["SSL_CERT_FILE=/cas.pem"]},
			"rootfs": {"type": "layers", "diff_ids": ["sha256:%x"]}}`, sha256.Sum256(layer)),
		"layer.tar": layer,
	}), 0o600))
	s.Command("load", path).Must(t)
}

// Install copies a program to a machine's /usr/local/bin.
func (s Sandbox) Install(t testing.TB, machine, path string) {
	t.Helper()
	program, err := os.ReadFile(path)
	require.NoError(t, err)
	command := s.Shell(machine, "install /dev/stdin /usr/local/bin/"+filepath.Base(path))
	command.Stdin = string(program)
	command.Must(t)
}
