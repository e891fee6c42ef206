package rotation_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/contract/heartbeat"
	"github.com/lazuli-k8s/lazuli/internal/contract/rotation"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// Each step is one that a member, a gate or a client can take at any time, so every kill is among the orders.
func TestEveryMemberReadsEverySecretThroughoutAndEndsWithOneKey(t *testing.T) {
	type store struct {
		secrets   [4]int
		rewritten int
	}
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 19))
		var wanted int
		var etcd, backup store
		// own is what each API server has, and beats what it last reported.
		var own [3]nodeconfig.Rotation
		beats := make([]heartbeat.Beat, 3)
		allWrite := func() bool {
			return rotation.InUse(beats[0].SecretsKey) == wanted && rotation.InUse(beats[1].SecretsKey) == wanted &&
				rotation.InUse(beats[2].SecretsKey) == wanted
		}
		steps := []func(member int){
			func(i int) { own[i] = rotation.BeginSecrets(own[i], wanted) },
			func(i int) { beats[i].SecretsKey = own[i] },
			func(i int) { own[i] = rotation.AdvanceSecrets(own[i], beats, etcd.rewritten) },
			func(int) {
				if allWrite() {
					etcd = store{[4]int{wanted, wanted, wanted, wanted}, wanted}
				}
			},
			func(i int) { etcd.secrets[random.IntN(4)] = rotation.InUse(own[i]) },
			func(int) { backup = etcd },
		}
		take := func(step func(int), member int) {
			step(member)
			for _, key := range own {
				require.Subset(t, rotation.Readable(key), etcd.secrets[:], "seed %d: %+v", seed, own)
			}
		}
		for range 200 {
			switch random.IntN(40) {
			case 0:
				// The program begins none while a member is in trouble, and a gate waits for the last to end.
				if allWrite() {
					wanted++
				}
			case 1:
				for i := range own {
					own[i] = rotation.Reopened(rotation.BeginSecrets(own[i], wanted))
				}
				etcd = backup
			}
			take(steps[random.IntN(len(steps))], random.IntN(3))
		}
		for range 5 {
			for _, step := range steps {
				for member := range own {
					take(step, member)
				}
			}
		}
		done := nodeconfig.Rotation{To: wanted}
		require.Equal(t, [3]nodeconfig.Rotation{done, done, done}, own, "seed %d", seed)
	}
}
