package etcd

import (
	"cmp"
	"errors"
	"net/netip"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"go.etcd.io/etcd/api/v3/etcdserverpb"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

func TestWhichSurplusMemberLeavesNext(t *testing.T) {
	// One letter for each member: up, down or learner. The first three are declared.
	for states, want := range map[string]string{
		"uuu":   "nobody",
		"udu":   "nobody",
		"uuuuu": "3",
		"uuuud": "4",
		"uuul":  "3",
		"duuud": "4",
		"duuuu": "refused",
		"duul":  "refused",
	} {
		var m Members
		var listed []*etcdserverpb.Member
		var voters []voter
		for i, state := range states {
			address := netip.AddrFrom4([4]byte{10, 0, 0, byte(i)})
			member := &etcdserverpb.Member{
				Name:     strconv.Itoa(i),
				PeerURLs: []string{endpoint(address, layout.EtcdPeerPort)},
			}
			if listed = append(listed, member); i < 3 {
				m.declared = append(m.declared, nodeconfig.Member{Address: address})
			}
			if state != 'l' {
				voters = append(voters, voter{member, map[rune]error{'d': errors.New("down")}[state]})
			}
		}
		leaving, err := m.nextToLeave(listed, voters)
		got := cmp.Or(leaving.GetName(), "nobody")
		if err != nil {
			got = "refused"
		}
		assert.Equal(t, want, got, states)
	}
}
