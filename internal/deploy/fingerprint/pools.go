package fingerprint

import (
	"encoding/json"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/deploy/change"
	"github.com/lazuli-k8s/lazuli/internal/digest"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// WorkerConfig sums up a pool's config, before Azure and the PKI have filled in their parts.
func WorkerConfig(config nodeconfig.Config) (string, error) {
	content, err := json.Marshal(config)
	return digest.Short(content), err
}

// Set is what tells one of a pool's scale sets from another, beside the settings.
type Set struct {
	// Config is the [WorkerConfig].
	Config string
	// Zones are the set's share of the pool's.
	Zones []int
	// SignIn changes with the keys or the password, and is not secret.
	SignIn []string
}

// The keys and the order of these types' fields are hashed into the names of scale sets.
type (
	generation struct {
		Config                string               `json:"Config"`
		Size                  string               `json:"Size"`
		Image                 string               `json:"Image"`
		OSDisk                osDisk               `json:"OSDisk"`
		Spot                  spot                 `json:"Spot"`
		Zones                 []int                `json:"Zones,omitempty"`
		SignIn                []string             `json:"SignIn,omitempty"`
		ImagePlan             bool                 `json:"ImagePlan,omitempty"`
		TrustedLaunch         bool                 `json:"TrustedLaunch,omitempty"`
		AcceleratedNetworking bool                 `json:"AcceleratedNetworking,omitempty"`
		DataDisks             map[string]dataDisk  `json:"DataDisks,omitempty"`
		Extensions            map[string]extension `json:"Extensions,omitempty"`
		Certificates          []certificates       `json:"Certificates,omitempty"`
		Added                 string               `json:"Added,omitempty"`
	}
	osDisk struct {
		SizeGB    int  `json:"sizeGB"`
		Ephemeral bool `json:"ephemeral"`
	}
	spot struct {
		Enabled  bool    `json:"enabled"`
		MaxPrice float64 `json:"maxPrice"`
	}
	dataDisk struct {
		LUN       *int         `json:"lun"`
		SizeGB    int          `json:"sizeGB"`
		MountPath string       `json:"mountPath"`
		SKU       spec.DiskSKU `json:"sku"`
	}
	extension struct {
		Publisher         string      `json:"publisher"`
		Type              string      `json:"type"`
		Version           string      `json:"version"`
		Settings          spec.Values `json:"settings"`
		ProtectedSettings spec.Values `json:"protectedSettings"`
	}
	certificates struct {
		VaultID string   `json:"vaultId"`
		URLs    []string `json:"urls"`
	}
)

// Generation sums up every resolved setting that a pool's running worker cannot take on.
func Generation(cluster spec.Cluster, pool spec.NodePool, set Set) (string, error) {
	cluster.NodePools = map[string]spec.NodePool{"": pool}
	sum := generation{
		Config:                set.Config,
		Size:                  pool.Size,
		Image:                 pool.Image,
		OSDisk:                osDisk{pool.OSDisk.SizeGB, pool.OSDisk.Ephemeral},
		Spot:                  spot{pool.Spot.Enabled, pool.Spot.MaxPrice},
		Zones:                 set.Zones,
		SignIn:                set.SignIn,
		ImagePlan:             pool.ImagePlan,
		TrustedLaunch:         pool.TrustedLaunch,
		AcceleratedNetworking: pool.AcceleratedNetworking,
		DataDisks:             map[string]dataDisk{},
		Extensions:            map[string]extension{},
		Added:                 added(cluster, change.Rolls),
	}
	for name, disk := range pool.DataDisks {
		sum.DataDisks[name] = dataDisk{disk.LUN, disk.SizeGB, disk.MountPath, disk.SKU}
	}
	for name, e := range pool.Extensions {
		sum.Extensions[name] = extension{e.Publisher, e.Type, e.Version, e.Settings, e.ProtectedSettings}
	}
	for _, vault := range pool.KeyVaultCertificates {
		sum.Certificates = append(sum.Certificates, certificates{vault.VaultID, vault.URLs})
	}
	content, err := json.Marshal(sum)
	return digest.Short(content), err
}
