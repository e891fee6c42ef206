package e2e_test

import (
	"fmt"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

const storage, management = "https://storage.azure.com/", "https://management.azure.com/"

// askMetadata is a shell command that calls the sandbox's metadata service, at the address that the machine's image
// gives.
func askMetadata(pathAndQuery string) string {
	return `. /etc/lazuli/environment && curl -sSf -H Metadata:true "${LAZULI_METADATA_URL:?}/metadata/` +
		pathAndQuery + `&api-version=2021-02-01"`
}

// asMachine runs a script on a machine, in which "call" is curl with a token of that machine's identity.
func (c cluster) asMachine(machine, audience, script string) rig.Command {
	return c.Shell(machine, `set -e; id=$(grep -m1 '"clientId"' /etc/lazuli/config.json | cut -d'"' -f4)
		token=$(`+askMetadata("identity/oauth2/token?client_id=$id&resource="+audience)+` | cut -d'"' -f4)
		call() { curl -sS -H "Authorization: Bearer $token" -H x-ms-version:2021-08-06 "$@"; }
		`+script)
}

// store tells the state store from the issuer's account, which is public.
func (c cluster) store(t *testing.T) rig.Resource {
	accounts := slices.DeleteFunc(c.Resources(t, "/storageAccounts"), func(account rig.Resource) bool {
		return account.Properties.AllowBlobPublicAccess
	})
	require.NotEmpty(t, accounts)
	return accounts[0]
}

func (c cluster) storeURL(t *testing.T) string {
	return "https://" + c.store(t).Name + ".blob.core.windows.net"
}

// backups lists them, oldest first.
func (c cluster) backups(t *testing.T) (names []string) {
	listing := c.asMachine(members(1)[0], storage,
		"call -f '"+c.storeURL(t)+"/backups?restype=container&comp=list'").Must(t)
	for _, match := range regexp.MustCompile(`<Name>(\w+)</Name>`).FindAllStringSubmatch(listing, -1) {
		names = append(names, match[1])
	}
	return names
}

// nextBackup waits for one that has all that has been written so far.
func (c cluster) nextBackup(t *testing.T) (name string) {
	now := naming.Backup(time.Now())
	rig.Eventually(t, 3*time.Minute, func() error {
		names := c.backups(t)
		if len(names) == 0 || names[len(names)-1] <= now {
			return fmt.Errorf("none of %v is after %s", names, now)
		}
		name = names[len(names)-1]
		return nil
	})
	return name
}

const secretText, plainText = "hunter2-in-a-secret", "hunter2-in-the-open"

// plant stores some objects, and returns a check that they and the shop are still the same ones.
func (c cluster) plant(t *testing.T) func(*testing.T) {
	c.Kubectl("create", "secret", "generic", "planted", "--from-literal=text="+secretText).Must(t)
	c.Kubectl("create", "configmap", "planted", "--from-literal=text="+plainText).Must(t)
	objects := c.Kubectl("get", "secret/planted", "configmap/planted", "deployment/shop", "service/shop",
		"--output=jsonpath={..uid} {..text}")
	before := objects.Must(t)
	return func(t *testing.T) {
		t.Helper()
		var after string
		// The load balancer may not have noticed the last member yet.
		rig.Eventually(t, time.Minute, func() (err error) {
			after, err = objects.Try()
			return err
		})
		require.Equal(t, before, after)
	}
}
