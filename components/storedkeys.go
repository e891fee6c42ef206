package components

import (
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/internal/contract/rotation"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// keyKind says where a document has each generation of one kind of key, which may have several parts.
type keyKind struct {
	// firstKey is in the name of the first of a generation's private keys.
	firstKey    string
	generations func(nodeconfig.PKI) [][]string
}

var (
	authorityKind = keyKind{"kubernetes-ca", func(keys nodeconfig.PKI) (all [][]string) {
		first := nodeconfig.Authorities{Cluster: keys.Cluster, Etcd: keys.Etcd, FrontProxy: keys.FrontProxy}
		for _, each := range append([]nodeconfig.Authorities{first}, keys.LaterAuthorities...) {
			var parts []string
			for _, part := range authorityParts(&each) {
				parts = append(parts, *part)
			}
			all = append(all, parts)
		}
		return all
	}}
	tokenKeyKind = keyKind{"service-accounts", func(keys nodeconfig.PKI) [][]string {
		return slices.Collect(slices.Chunk(append([]string{keys.ServiceAccountKey}, keys.LaterServiceAccountKeys...), 1))
	}}
	seedKind = keyKind{"seed", func(keys nodeconfig.PKI) [][]string {
		return slices.Collect(slices.Chunk(append([]string{keys.Seed}, keys.LaterSeeds...), 1))
	}}
)

// authorityParts has the certificate and the key of each of [authorityRoles]. Their order is stored.
func authorityParts(all *nodeconfig.Authorities) []*string {
	return []*string{
		&all.Cluster.Certificate, &all.Cluster.Key, &all.Etcd.Certificate, &all.Etcd.Key,
		&all.FrontProxy.Certificate, &all.FrontProxy.Key,
	}
}

var authorityRoles = []string{"kubernetes", "etcd", "front-proxy"}

// storedKeys are those in the state store, which the nodes have. They come before the stack's own, since a stack whose
// state is older than a rotation makes another key under the same number.
type storedKeys struct {
	planeScope
	documents []nodeconfig.PKI
	// unreadable is why there may be others.
	unreadable error
}

func (s storedKeys) keyName(kind keyKind, generation int) string {
	return s.name + "-" + kind.firstKey + rotation.Suffix(generation)
}

// prefer returns the parts of the key that the cluster has for a generation, or those that the stack has made.
func (s storedKeys) prefer(
	ctx *pulumi.Context, kind keyKind, generation int, made []pulumi.StringOutput, opts pulumi.ResourceOption,
) ([]pulumi.StringOutput, error) {
	name := s.keyName(kind, generation)
	var stored [][]string
	for _, document := range s.documents {
		if all := kind.generations(document); generation < len(all) {
			stored = append(stored, all[generation])
		}
	}
	if generation == 0 && len(stored) == 0 {
		return made, nil
	}
	chosen := pulumi.ToStringArrayOutput(made).ApplyT(func(own []string) ([]string, error) {
		return chooseKey(own, stored, name)
	}).(pulumi.StringArrayOutput)
	if generation > 0 {
		if err := s.checkKnown(name); err != nil {
			return nil, err
		}
		// With this the stack has the real key again, also for when the state store is lost.
		stash, err := pulumi.NewStash(ctx, name, &pulumi.StashArgs{Input: pulumi.ToSecret(chosen)}, opts)
		if err != nil {
			return nil, err
		}
		if len(stored) == 0 {
			chosen = pulumi.All(chosen, stash.Output).ApplyT(stashedKey).(pulumi.StringArrayOutput)
		}
	}
	parts := make([]pulumi.StringOutput, len(made))
	for i := range made {
		// Each part is as secret as the one that it stands for.
		var value string
		plain := pulumi.Unsecret(chosen.Index(pulumi.Int(i))).(pulumi.StringOutput)
		parts[i] = bindings{&value: plain, new(string): made[i]}.then(func() (string, error) { return value, nil })
	}
	return parts, nil
}

// checkKnown refuses to make a key that the state store may have.
func (s storedKeys) checkKnown(keyName string) error {
	if s.unreadable == nil {
		return nil
	}
	state, err := s.args.EtcdVolumes.readState()
	if state == nil || state.Has("tls:index/privateKey:PrivateKey", keyName) {
		return err
	}
	return fmt.Errorf("the stack's state lacks the key %s, and whether the cluster has it is not known; wait for the state "+
		"store, or let this machine through its firewall with az storage account network-rule add: %w", keyName, s.unreadable)
}

func chooseKey(own []string, stored [][]string, name string) ([]string, error) {
	isOwn := func(parts []string) bool { return slices.Equal(parts, own) }
	if len(stored) == 0 || slices.ContainsFunc(stored, isOwn) {
		return own, nil
	}
	if slices.ContainsFunc(stored, func(parts []string) bool { return !slices.Equal(parts, stored[0]) }) {
		return nil, fmt.Errorf("the state store has different keys for %s, and the stack has none of them; in its container "+
			"secrets, delete each blob with a hash for a name but the one that pkiUrl names in /etc/lazuli/config.json on a "+
			"control-plane node", name)
	}
	return stored[0], nil
}

// stashedKey takes a key and the output of its stash, which has nothing under mocks.
func stashedKey(values []any) []string {
	stashed, _ := values[1].([]any)
	parts := slices.Clone(values[0].([]string))
	for i := range min(len(parts), len(stashed)) {
		parts[i], _ = stashed[i].(string)
	}
	return parts
}
