package spec_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
)

func TestWhatIsAcceptedPassesKubernetesRules(t *testing.T) {
	random, taken := rand.New(rand.NewPCG(6, 1)), 0
	text := func(alphabet string, longest int) string {
		letters := make([]byte, []int{random.IntN(4), longest - random.IntN(3)}[random.IntN(2)])
		for i := range letters {
			letters[i] = alphabet[random.IntN(len(alphabet))]
		}
		return string(letters)
	}
	for range 20_000 {
		cluster, pool, key, value := text("aaaab0-", 41), text("aaaab0-", 41), text("aZ9-_.", 64), text("aZ9-_.", 64)
		if random.IntN(2) == 0 {
			key = text("aaaaaaaaaaaab0.-", 254) + "/" + key
		}
		_, err := spec.Cluster{
			Name: cluster, KubernetesVersion: "1.34.3", API: spec.API{Access: spec.Private},
			NodePools: map[string]spec.NodePool{pool: {
				Labels: map[string]string{key: value},
				Taints: []string{key + "=" + value + ":NoSchedule"},
			}},
		}.Resolve()
		if err != nil || cluster == "" {
			continue
		}
		taken++
		require.Empty(t, validation.IsQualifiedName(key), key)
		require.Empty(t, validation.IsValidLabelValue(value), value)
		for _, host := range []string{
			pool,
			naming.Member(cluster, 4),
			naming.ComputerNamePrefix(naming.ScaleSet(cluster, pool, "0123abcd"), false) + "00000z",
		} {
			require.Empty(t, validation.IsDNS1123Label(host), host)
		}
		require.Empty(t, validation.IsDNS1123Subdomain(naming.APIHost(cluster)))
	}
	require.Greater(t, taken, 100)
}
