package agent

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"strings"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/node/pki"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// heldKeysFile is on the etcd disk, so that a new VM knows the keys of the data that it takes over.
const heldKeysFile, heldKeysFormat = layout.EtcdMount + "/lazuli-keys.json", 1

type heldKeys struct {
	Version      int              `json:"version"`
	Fingerprints pki.Fingerprints `json:"fingerprints"`
}

// heldKeys are those that are installed, and all that the etcd disk has been used with.
func (s system) heldKeys(installed map[string]string) (pki.Fingerprints, error) {
	recorded, exists, err := readState[heldKeys](s, heldKeysFile)
	if exists && (err != nil || recorded.Version != heldKeysFormat) {
		return nil, fmt.Errorf("%s is not of format %d; use the Lazuli release that wrote it, or delete it", heldKeysFile,
			heldKeysFormat)
	}
	held := pki.Fingerprints{}
	maps.Copy(held, recorded.Fingerprints)
	read := func(path string) []byte {
		content, failure := os.ReadFile(s.Path(path))
		if !errors.Is(failure, fs.ErrNotExist) {
			err = errors.Join(err, failure)
		}
		return content
	}
	for name := range installed {
		held.AddPEM(name, read(layout.PKIDir+"/"+name))
	}
	held.AddSeeds(read(layout.BackupKeys))
	return held, err
}

// checkHeldKeys refuses a document that has another key under a number that this member has. A number says nothing, since
// a stack that has lost a key makes a new one under it.
func (n node) checkHeldKeys(secrets nodeconfig.PKI) error {
	files, filesErr := pki.Files(secrets, nodeconfig.Keys{})
	held, heldErr := n.heldKeys(files)
	offered, offeredErr := pki.FingerprintsOf(secrets, pki.Newest(secrets))
	if err := errors.Join(filesErr, heldErr, offeredErr); err != nil {
		return err
	}
	if lacking := held.Lacking(offered); len(lacking) > 0 {
		return fmt.Errorf("the update has other keys than this node (%s), and a key is never replaced; import an export of the "+
			"stack that has them, or undelete their blob in the state store's container secrets, and run pulumi up --refresh",
			strings.Join(lacking, ", "))
	}
	return nil
}

func (n node) fetchAndCheckKeys(ctx context.Context) (nodeconfig.PKI, error) {
	secrets, err := n.fetchPKI(ctx)
	if err == nil {
		err = n.checkHeldKeys(secrets)
	}
	return secrets, err
}

func (n node) recordHeldKeys(secrets nodeconfig.PKI) error {
	held, err := pki.FingerprintsOf(secrets, n.config.ControlPlane.Keys)
	if err != nil {
		return err
	}
	return writeState(n.system, heldKeysFile, heldKeys{heldKeysFormat, held})
}
