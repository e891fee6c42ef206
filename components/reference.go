package components

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/netip"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

const referenceVersion = 1

// reference is what [ControlPlane.Reference] holds. It has no secret.
type reference struct {
	Version int `json:"version"`
	// Common has only what shapes workers.
	Common spec.Common `json:"common"`
	// MemberSize names the platform whose node releases count.
	MemberSize string    `json:"memberSize"`
	Tags       spec.Tags `json:"tags"`
	// Members, Settings and Keys are to be found in the heartbeats.
	Members  []string        `json:"members"`
	Settings string          `json:"settings"`
	Keys     nodeconfig.Keys `json:"keys"`
	// MemberConfig has only what a gate's script needs, and what all nodes share.
	MemberConfig    nodeconfig.Config `json:"memberConfig"`
	MemberConfigURL string            `json:"memberConfigURL"`

	StoreGroup      string   `json:"storeGroup"`
	StoreAccount    string   `json:"storeAccount"`
	SubnetID        string   `json:"subnetId"`
	SecurityGroupID string   `json:"securityGroupId"`
	IdentityID      string   `json:"identityId"`
	ClientID        string   `json:"clientId"`
	EncryptionSetID string   `json:"encryptionSetId,omitempty"`
	Authority       string   `json:"authority"`
	SSHKeys         []string `json:"sshKeys"`
}

func (h *poolHost) reference() pulumi.StringOutput {
	common, watch := h.common, h.preflight.monitor
	r := reference{
		Version: referenceVersion,
		Common: spec.Common{
			Name:               common.Name,
			KubernetesVersion:  common.KubernetesVersion,
			NodeRelease:        h.preflight.release.Name,
			SSH:                spec.SSH{PublicKeys: common.SSH.PublicKeys},
			PodCIDR:            common.PodCIDR,
			ServiceCIDR:        common.ServiceCIDR,
			CNI:                common.CNI,
			MTU:                common.MTU,
			Software:           common.Software,
			Images:             spec.Images{Pause: common.Images.Pause},
			Mirrors:            common.Mirrors,
			Agent:              common.Agent,
			VirtualNetworkCIDR: common.VirtualNetworkCIDR,
			NetworkPolicy:      common.NetworkPolicy,
			DNSServers:         common.DNSServers,
			Proxy:              common.Proxy,
			TrustedCAs:         common.TrustedCAs,
		},
		MemberSize: h.settings.ControlPlane.Size,
		Tags:       h.at.Tags,
		Members:    watch.Wanted.Members,
		Settings:   watch.Wanted.Settings,
		Keys:       watch.Keys,
		SSHKeys:    make([]string, len(h.sshKeys)),
	}
	var memberConfig string
	inputs := bindings{
		&memberConfig:      h.gates.memberConfig,
		&r.MemberConfigURL: h.memberConfigURL,
		&r.StoreGroup:      h.nodes.group,
		&r.StoreAccount:    h.nodes.account,
		&r.SubnetID:        h.subnetID,
		&r.SecurityGroupID: h.securityGroupID,
		&r.IdentityID:      h.identityID,
		&r.ClientID:        h.clientID,
		&r.Authority:       h.authority,
	}
	if h.encryptionSetID != nil {
		inputs[&r.EncryptionSetID] = h.encryptionSetID
	}
	for i, key := range h.sshKeys {
		inputs[&r.SSHKeys[i]] = key
	}
	return inputs.then(func() (string, error) {
		whole, decodeErr := nodeconfig.Decode[nodeconfig.Config]([]byte(memberConfig))
		whole.ControlPlane, whole.Software, whole.Cluster.CA = nil, nodeconfig.Software{}, ""
		r.MemberConfig = whole
		content, err := json.Marshal(r)
		// Pulumi would print JSON in full after every update.
		return base64.StdEncoding.EncodeToString(content), errors.Join(decodeErr, err)
	})
}

func decodeReference(text string) (r reference, err error) {
	problem := spec.Problem{Path: "reference", Remedy: "give the output clusterReference of a cluster's stack, unchanged"}
	err = json.NewDecoder(base64.NewDecoder(base64.StdEncoding, strings.NewReader(text))).Decode(&r)
	_, podErr := netip.ParsePrefix(r.Common.PodCIDR)
	_, serviceErr := netip.ParsePrefix(r.Common.ServiceCIDR)
	switch {
	case text == "":
		problem.Remedy = "it is empty, or not known yet; run pulumi up on the cluster's stack first, and export its " +
			"ControlPlane.Reference"
	case r.Version > referenceVersion:
		problem.Remedy = "a later version of Lazuli has made it; use that version here too"
	case errors.Join(err, podErr, serviceErr) == nil && r.Version == referenceVersion && len(r.Members) > 0:
		return r, nil
	}
	return r, spec.Problems{problem}
}
