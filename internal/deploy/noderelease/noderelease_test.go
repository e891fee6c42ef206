package noderelease

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/version"
	"github.com/lazuli-k8s/lazuli/internal/deploy/change"
	"github.com/lazuli-k8s/lazuli/internal/deploy/pins"
	"github.com/lazuli-k8s/lazuli/internal/testhelp/golden"
)

func TestTheNewestReleaseHasTheDateOfItsLastChange(t *testing.T) {
	day, hash, _ := strings.Cut(Newest().Name, "-")
	if strings.Fields(dated)[1] != hash {
		day = time.Now().UTC().Format("2006.01.02")
	}
	golden.CheckFile(t, "date.txt", day+" "+hash+"\n")
}

const oldImage = "Canonical:ubuntu-24_04-lts:server:24.04.202601010"

func older() Release {
	release := Release{Name: "2026.01.02-abcdef", Level: level, Pins: maps.Clone(Newest().Pins)}
	maps.Copy(release.Pins, pins.Set{
		pins.Containerd: "2.0.0", pins.Cilium: "1.18.0", pins.Ubuntu("amd64"): oldImage,
		pins.WindowsServer(2022): "windows:1", pins.WindowsServer(2025): "",
		agentFor + "linux-amd64": "a", agentFor + "linux-arm64": "b",
		"etcd" + pins.ForMinor(36): "v3.6.1", "etcd" + pins.ForMinor(37): "",
	})
	return release
}

func parse(t *testing.T, more string) spec.Cluster {
	settings, err := spec.Parse([]byte("{api: {allowedCIDRs: [203.0.113.0/24]}, " + more + "}"))
	require.NoError(t, err)
	settings, err = settings.Resolve() // The components resolve them again.
	require.NoError(t, err)
	return settings
}

func TestDefaultsFollowTheReleaseAndChoicesDoNot(t *testing.T) {
	newest := pins.Newest[pins.Ubuntu("amd64")]
	settings := parse(t, "kubernetesVersion: 1.36.8, nodePools: {a: {}, b: {image: '"+newest+"'}, c: {os: windows}, d: {}}")
	edited := settings.NodePools["d"]
	edited.Image = "set:in:go:1.0.0"
	settings.NodePools["d"] = edited

	filled := older().Fill(settings)
	images := []string{filled.ControlPlane.Image}
	for _, name := range slices.Sorted(maps.Keys(filled.NodePools)) {
		images = append(images, filled.NodePools[name].Image)
	}
	assert.Equal(t, []string{oldImage, oldImage, newest, "windows:1", edited.Image}, images)
	assert.Equal(t, "2.0.0", filled.Software.Containerd)
	assert.Empty(t, older().Check(filled))
	assert.Equal(t, newest, settings.NodePools["a"].Image, "the caller's settings must stay as they are")

	assert.Zero(t, filled.Addons.Cilium)
	assert.Equal(t, "1.18.0", older().Fill(parse(t, "kubernetesVersion: 1.36.8, network: {cni: cilium}")).Addons.Cilium.Version)
}

func TestWhatAReleaseCannotHonourIsRefused(t *testing.T) {
	remedy := "the cluster's node release 2026.01.02-abcdef cannot honour this; set nodeRelease to " + Newest().Name + ", or undo this"
	settings := parse(t, "kubernetesVersion: 1.37.3, nodePools: {w: {os: windows, windows: {version: 2025}}}")
	assert.Equal(t, spec.Problems{
		{Path: "kubernetesVersion", Value: "1.37.3", Remedy: remedy},
		{Path: "nodePools.w.windows.version", Value: "2025", Remedy: remedy},
	}, older().Check(older().Fill(settings)))

	type pool struct {
		Later string `json:"later" since:"1000"`
	}
	type cluster struct {
		Pools map[string]pool `json:"pools"`
	}
	assert.Equal(t, spec.Problems{{Path: "pools.a.later", Value: "x", Remedy: remedy}},
		tooNew(older(), cluster{map[string]pool{"a": {"x"}, "unset": {}}}))
}

// An agent refuses a config with a field that it does not know, and only halfway through an update.
func TestEachLaterSettingSaysWhichLevelItNeeds(t *testing.T) {
	first, err := os.ReadFile("testdata/level1.txt")
	require.NoError(t, err)
	settings, err := change.Settings[spec.Cluster]()
	require.NoError(t, err)
	for _, setting := range settings {
		if since := setting.Tag.Get("since"); !slices.Contains(strings.Fields(string(first)), setting.Path) {
			assert.True(t, since >= "1" && since <= fmt.Sprint(level), "%s: give it a tag since of at most %d", setting.Path, level)
		}
	}
}

func TestAnOfferSaysWhatChangesAndHowOldTheImageIs(t *testing.T) {
	was := older()
	was.Pins[pins.WindowsServer(2022)], was.Pins[pins.WindowsServer(2025)] = "", ""
	next := Release{Name: "next", Pins: maps.Clone(was.Pins)}
	maps.Copy(next.Pins, pins.Set{
		pins.Containerd: "2.1.0", pins.Ubuntu("amd64"): "a:b:c:24.04.202607010", pins.ChecksumOf + "x": "y",
		agentFor + "linux-amd64": "c", agentFor + "linux-arm64": "d",
		"etcd" + pins.ForMinor(36): "v3.6.2", "etcd" + pins.ForMinor(37): "3.7.0-0",
	})
	assert.Equal(t, "node release next is newer, and changes containerd (2.0.0 to 2.1.0), etcd (v3.6.1 to v3.6.2), "+
		"the Ubuntu image for amd64 (24.04.202601010 to 24.04.202607010), the agent; the cluster stays on 2026.01.02-abcdef, "+
		"and its control plane's image is 31 days old; to take it, set nodeRelease to next",
		was.Offer(next, version.Version{Major: 1, Minor: 36}, oldImage, time.Date(2026, 2, 1, 0, 0, 0, 0, time.UTC)))
}

func TestChoosing(t *testing.T) {
	newest, old := Newest(), older()
	later := Release{Name: "2099.01.01-abcdef", Level: level + 1}
	onOld, moved := History{}.With(old, "a"), History{}.With(old, "a").With(newest, "b")
	for name, c := range map[string]struct {
		history       History
		setting, want string
	}{
		"a new cluster":      {nil, "", newest.Name},
		"staying":            {onOld, "", old.Name},
		"staying by name":    {onOld, old.Name, old.Name},
		"taking":             {onOld, newest.Name, newest.Name},
		"following":          {onOld, "latest", newest.Name},
		"having taken":       {moved, "", newest.Name},
		"going back":         {moved, old.Name, old.Name},
		"having gone back":   {moved.With(old, "a"), "", old.Name},
		"unknown":            {onOld, later.Name, "use the version that has, or " + newest.Name + " or " + old.Name},
		"an earlier library": {moved.With(later, "c"), "", "is of a later version of Lazuli; use that version, or set this to"},
		"back with that":     {moved.With(later, "c"), newest.Name, newest.Name},
	} {
		if chosen, err := c.history.Choose(c.setting, newest); err != nil {
			assert.Greater(t, len(c.want), len(newest.Name), name)
			assert.ErrorContains(t, err, c.want, name)
		} else {
			assert.Equal(t, c.want, chosen.Name, name)
		}
	}
}

func TestAHistoryFitsAndReadsBack(t *testing.T) {
	history := History{}.With(Release{Name: "first"}, "").With(older(), "a").With(Newest(), "b")
	metadata, err := history.Metadata()
	require.NoError(t, err)
	assert.Less(t, len(fmt.Sprint(metadata)), 6000, "Azure takes 8 KB")

	inArm := func(container string) (map[string]string, error) {
		return map[string]map[string]string{"releases-linux-arm64": metadata}[container], nil
	}
	found, err := Find(pins.Platforms[0], inArm)
	require.NoError(t, err)
	require.Len(t, found, 2)
	assert.Equal(t, []Release{Newest(), older()}, []Release{found[0].Release, found[1].Release})
	assert.Equal(t, "a", found[1].Uploaded)

	metadata["running"] = metadata["running"][:100]
	_, err = Find(pins.Platforms[0], inArm)
	assert.ErrorContains(t, err, "the metadata of container releases-linux-arm64 in the state store is not a node release")
}

func TestARecordOfTheFirstFormatOpens(t *testing.T) {
	stored, err := os.ReadFile("testdata/format1.txt")
	require.NoError(t, err)
	history, err := Read(pins.Platforms[0], func(string) (map[string]string, error) {
		return map[string]string{"running": strings.TrimSpace(string(stored))}, nil
	})
	require.NoError(t, err)
	// A part that was renamed would be missing from every stored release.
	assert.Subset(t, slices.Collect(maps.Keys(history[0].Pins)), []string{
		pins.Containerd, pins.Runc, pins.CNIPlugins, pins.Cilium, pins.Pause, pins.DiskDriver, pins.Provisioner, pins.Attacher,
		pins.Resizer, pins.Snapshotter, pins.SnapshotController, pins.Registrar, pins.Ubuntu("arm64"), pins.WindowsServer(2025),
	})
	release, kubernetes := history[0].Release, version.Version{Major: 1, Minor: 37}
	assert.Equal(t, "3.7.0-0", release.Pins.EtcdTag(kubernetes))
	assert.Regexp(t, `:v1.37.6 \S+:v1.37.0 \S+:v0.9.0$`, release.Pins.CloudControllerImage(kubernetes)+" "+
		release.Pins.AutoscalerImage(kubernetes)+" "+release.Pins.MetricsServerImage(kubernetes))
	assert.Len(t, release.Pins.ContainerdFile("2.3.4", pins.Platforms[0]).SHA256, 64)
	assert.Len(t, release.AgentID(pins.Windows), 32)
}
