// Package heartbeat is how members and the Pulumi program talk with no route between them.
//
// Members report in the metadata of the records container, which unlike a blob's content the Azure
// provider can read. The program answers with a [Target] for each member.
package heartbeat

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/digest"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

const formatVersion = 1

// Interval is the longest that a running member stays silent.
const Interval = 30 * time.Second

// NearlyFull is the percentage of etcd's quota or disk from which a member reports it.
const NearlyFull = 80

// Beat is one member's report.
type Beat struct {
	Version int       `json:"version"`
	Member  string    `json:"member"`
	Time    time.Time `json:"time"`
	// Kubernetes is the version that has been started on the member's data, whether or not it came up.
	Kubernetes string `json:"kubernetes"`
	// Machine and Settings are the fingerprints of the last config that came up.
	Machine  string `json:"machine"`
	Settings string `json:"settings"`
	// Etcd is the tag of that config's etcd, and empty where kubeadm chose it.
	Etcd string `json:"etcd,omitempty"`
	// PodNetwork and PodCIDR are that config's. An agent that knows no overlay leaves them out.
	PodNetwork nodeconfig.PodNetwork `json:"podNetwork,omitempty"`
	PodCIDR    string                `json:"podCIDR,omitempty"`
	Tunnel     Tunnel                `json:"tunnel,omitzero"`
	Health
	// RetiredFor is the target that the member has left service for, so that its VM may go.
	RetiredFor string `json:"retiredFor,omitempty"`
	// Waiting says why it has not left service yet.
	Waiting string `json:"waiting,omitempty"`
	// RestoreFrom is that of the last config that came up.
	RestoreFrom string `json:"restoreFrom,omitempty"`
	// RecordLost says that the cluster's record is missing or stale.
	RecordLost bool `json:"recordLost,omitempty"`
	// Backup is the newest that the member knows of, and BackupProblem why it could not make another.
	Backup        string `json:"backup,omitempty"`
	BackupProblem string `json:"backupProblem,omitempty"`
	// ServiceProblem says why a new Service does not work, and Cordoned is a [ShortList] of nodes. etcd's leader reports both.
	ServiceProblem string `json:"serviceProblem,omitempty"`
	Cordoned       string `json:"cordoned,omitempty"`
	// Fault names a part on the member that is broken although the agent has tried to put it back. etcd's leader reports
	// ObjectFault, of such a part in the cluster, and the leading agent WorkerFault, of one on a worker.
	Fault       string `json:"fault,omitempty"`
	ObjectFault string `json:"objectFault,omitempty"`
	WorkerFault string `json:"workerFault,omitempty"`
	// BackupSeconds is the time between two backups.
	BackupSeconds int `json:"backupSeconds,omitempty"`
	// QuotaPercent and DiskPercent say how full etcd's database and its disk are, once that is [NearlyFull].
	QuotaPercent int `json:"quotaPercent,omitempty"`
	DiskPercent  int `json:"diskPercent,omitempty"`
	// Shortfall names the pools that lack usable workers, and Repairs lists the last day's. The leading agent reports both.
	Shortfall string `json:"shortfall,omitempty"`
	Repairs   string `json:"repairs,omitempty"`
	// RepairsDue says which workers will be repaired when, and Removals which scale sets are being drained for their
	// deletion. The leading agent reports both.
	RepairsDue string `json:"repairsDue,omitempty"`
	Removals   string `json:"removals,omitempty"`
	// VolumeProblem says why a pod or a claim cannot get its disk, and KeptDisks counts the disks that no volume names.
	// The leading agent reports both.
	VolumeProblem string `json:"volumeProblem,omitempty"`
	KeptDisks     int    `json:"keptDisks,omitempty"`
	// Keys are those that the member has begun to take, and KeysSettled says that the rest of the cluster has followed.
	Keys        nodeconfig.Keys `json:"keys,omitzero"`
	KeysSettled bool            `json:"keysSettled,omitempty"`
	// SecretsKey is what the member's API server has.
	SecretsKey nodeconfig.Rotation `json:"secretsKey,omitzero"`
	// Expires is when the first of the member's certificates does.
	Expires time.Time `json:"expires,omitzero"`
}

// Tunnel is what the leading agent says of the overlay's.
type Tunnel struct {
	// InUse says that the pods' traffic goes through it.
	InUse bool `json:"inUse,omitempty"`
	// AsWished adds that it does so on every node, and will for as long as the program's wish stands.
	AsWished bool `json:"asWished,omitempty"`
	// Waiting says what keeps the traffic from moving.
	Waiting string `json:"waiting,omitempty"`
}

// Health is what a member's probes found.
type Health struct {
	// Problem is empty while the member's etcd and API server are as they should be.
	Problem string `json:"problem,omitempty"`
	// Voters says of each etcd voter whether it is up. It is empty if this member has no quorum.
	Voters map[string]bool `json:"voters,omitempty"`
}

// IsWell reports whether the member has no problem and reaches every voter.
func (h Health) IsWell() bool {
	return h.Problem == "" && len(h.Voters) > 0 && !slices.Contains(slices.Collect(maps.Values(h.Voters)), false)
}

// Lifetime allows for three missed beats, or a deployer's clock that is somewhat wrong.
const Lifetime = 4 * Interval

// IsFresh reports whether the beat can still be believed. To a clock that is far behind, an old one looks new.
func (b Beat) IsFresh(now time.Time) bool { return now.Sub(b.Time).Abs() < Lifetime }

// ShortList names the first node and counts the rest.
func ShortList(nodes []string) string {
	if len(nodes) > 1 {
		return fmt.Sprintf("%s and %d more", nodes[0], len(nodes)-1)
	}
	return strings.Join(nodes, "")
}

const keyPrefix = "heartbeat"

// Key names a member's entry. Azure takes no hyphen there.
func Key(member string) string { return keyPrefix + digest.Short(member) }

// Encode returns the value of the member's entry. It travels in an HTTP header, and all entries share 8 KB.
func (b Beat) Encode() (string, error) {
	const longestValue = 1570
	b.Version = formatVersion
	for longestText := 240; ; longestText -= 20 {
		for _, text := range []*string{
			&b.Problem, &b.Waiting, &b.BackupProblem, &b.ServiceProblem, &b.Shortfall, &b.Repairs, &b.RepairsDue, &b.Removals,
			&b.VolumeProblem, &b.Fault, &b.ObjectFault, &b.WorkerFault, &b.Tunnel.Waiting,
		} {
			*text = strings.ToValidUTF8((*text)[:min(len(*text), longestText)], "")
		}
		content, err := json.Marshal(b)
		if value := base64.StdEncoding.EncodeToString(content); len(value) <= longestValue || longestText == 0 {
			return value, err
		}
	}
}

// Decode returns the beats in a container's metadata, by member. It skips a damaged entry, which
// its member writes again, and returns the rest beside the error for one of another format.
func Decode(metadata map[string]string) (beats map[string]Beat, err error) {
	beats = map[string]Beat{}
	for key, value := range metadata {
		var beat Beat
		content, _ := base64.StdEncoding.DecodeString(value) // What is left of a damaged value is not JSON.
		damaged := json.Unmarshal(content, &beat) != nil
		switch {
		case !strings.HasPrefix(strings.ToLower(key), keyPrefix):
		case beat.Version > formatVersion:
			err = fmt.Errorf(
				"a control-plane node's heartbeat has format %d, and this release reads %d; "+
					"use the Lazuli release that last updated the cluster", beat.Version, formatVersion)
		case !damaged:
			beats[beat.Member] = beat
		}
	}
	return beats, err
}

// Post puts the beat in the metadata if it is news, is due, or was lost to another member's write.
// It also clears the entries of members that are gone for good.
func (b *Beat) Post(
	metadata map[string]string, now time.Time, isDeclared func(member string) bool,
) (changed bool, err error) {
	if last, err := b.Encode(); err != nil || (metadata[Key(b.Member)] == last && now.Sub(b.Time) < Interval) {
		return false, err
	}
	others, _ := Decode(metadata) // An entry of a later format is left as it is.
	for member, other := range others {
		if _, votes := b.Voters[member]; len(b.Voters) > 0 && !votes && !isDeclared(member) && !other.IsFresh(now) {
			delete(metadata, Key(member))
		}
	}
	b.Time = now.UTC()
	metadata[Key(b.Member)], err = b.Encode()
	return true, err
}
